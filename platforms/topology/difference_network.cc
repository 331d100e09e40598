#include "platforms/topology/difference_network.h"

#include "platforms/topology/difference_set.h"

namespace apevp::topology {

DifferenceNetwork::DifferenceNetwork(const TopologyParams& params, const RoutePolicy& policy)
    : ManagedShape(params, policy),
      router_nodes_(params.nodes_per_router),
      steps_(difference_set(params.order)) {
  const std::uint32_t order = params.order;
  const std::uint32_t ring = order * order + order + 1;
  set_size(ring * router_nodes_, ring);
  steps_.erase(steps_.begin());
  next_ports_.resize(ring);
  for (std::uint32_t index = 0; index < order; ++index) {
    const std::uint32_t step = steps_[index];
    next_ports_[step] = router_nodes_ + index;
    next_ports_[ring - step] = router_nodes_ + order + index;
    for (const std::uint32_t back : steps_) {
      next_ports_[(step + ring - back) % ring] = router_nodes_ + index;
    }
  }
}

std::optional<End> DifferenceNetwork::far_end(End end) const {
  if (end.router < nodes()) {
    if (end.port != 0) return std::nullopt;
    return End{nodes() + end.router / router_nodes_, end.router % router_nodes_};
  }
  const std::uint32_t here = end.router - nodes();
  if (end.port < router_nodes_) return End{here * router_nodes_ + end.port, 0};
  const std::uint32_t order = params().order;
  const std::uint32_t index = end.port - router_nodes_;
  if (index < order) return End{nodes() + (here + steps_[index]) % switches(), end.port + order};
  if (index >= 2 * order) return std::nullopt;
  return End{nodes() + (here + switches() - steps_[index - order]) % switches(), end.port - order};
}

std::uint32_t DifferenceNetwork::next_port(std::uint32_t router, std::uint32_t node) const {
  if (router < nodes()) return 0;
  const std::uint32_t here = router - nodes();
  const std::uint32_t there = node / router_nodes_;
  if (there == here) return node % router_nodes_;
  return next_ports_[there > here ? there - here : there + switches() - here];
}

// Turning the ring changes nothing.
std::vector<Sample> DifferenceNetwork::samples() const {
  return {{ids_below(nodes(), router_nodes_), {router_nodes_ - 1}}};
}

std::uint32_t DifferenceNetwork::stage(End out) const {
  if (out.router < nodes()) return kInjection;
  if (out.port < router_nodes_) return kEjection;
  return out.port < router_nodes_ + params().order ? kForward : kBack;
}

// Multiplying the switches' numbers rearranges the ring. Halving it cuts each step as often as the
// step is long, so the best multiplier is the one that makes them shortest.
std::vector<std::vector<std::uint32_t>> DifferenceNetwork::node_orders() const {
  const std::uint32_t ring = switches();
  std::pair<std::uint32_t, std::uint32_t> best{UINT32_MAX, 1};
  for (std::uint32_t multiplier = 1; multiplier <= ring / 2; ++multiplier) {
    std::uint32_t length = 0;
    for (const std::uint32_t step : steps_) {
      length += std::min(step * multiplier % ring, ring - step * multiplier % ring);
    }
    best = std::min(best, {length, multiplier});
  }
  std::vector<std::uint32_t> order = ids_below(nodes());
  const auto place = [&](std::uint32_t node) { return node / router_nodes_ * best.second % ring; };
  std::stable_sort(order.begin(), order.end(), [&](std::uint32_t one, std::uint32_t other) {
    return place(one) < place(other);
  });
  return {order};
}

}  // namespace apevp::topology
