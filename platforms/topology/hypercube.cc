#include "platforms/topology/hypercube.h"

#include "register_map.h"

namespace apevp::topology {

Hypercube::Hypercube(const TopologyParams& params, const RoutePolicy& policy)
    : ManagedShape(params, policy), dimension_(params.dimension) {
  const std::uint32_t corners = 1U << dimension_;
  set_size(corners, dimension_ > regs::kLinkPorts ? corners : 0);
}

std::optional<End> Hypercube::far_end(End end) const {
  if (hangs_on_switch(end.router)) {
    if (end.port != 0) return std::nullopt;
    return End{nodes() + end.router, dimension_};
  }
  if (end.port < dimension_) return End{end.router ^ 1U << end.port, end.port};
  if (end.port == dimension_ && end.router >= nodes()) return End{corner(end.router), 0};
  return std::nullopt;
}

std::uint32_t Hypercube::next_port(std::uint32_t router, std::uint32_t node) const {
  if (hangs_on_switch(router)) return 0;
  return __builtin_ctz((corner(router) ^ node) | nodes());
}

// Routes depend only on the bits in which router and destination differ.
std::vector<Sample> Hypercube::samples() const { return {{ids_below(nodes()), {0}}}; }

std::uint32_t Hypercube::stage(End out) const {
  return hangs_on_switch(out.router) ? 0 : 1 + out.port;
}

void Hypercube::offer(std::uint32_t router, std::uint32_t node, Route /*from*/,
                      Offers& offers) const {
  std::uint32_t wrong = corner(router) ^ node;
  for (std::uint32_t left = kMostOffers; left > 0 && wrong != 0; --left, wrong &= wrong - 1) {
    offers.add(__builtin_ctz(wrong), 1, 1);
  }
}

}  // namespace apevp::topology
