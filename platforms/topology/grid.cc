#include "platforms/topology/grid.h"

#include <algorithm>

#include "register_map.h"

namespace apevp::topology {

Grid::Grid(const TopologyParams& params, const RoutePolicy& policy) : CheckedShape(params, policy) {
  set_size(params.dims[0] * params.dims[1] * params.dims[2], 0);
}

std::uint32_t Grid::ports(std::uint32_t /*router*/) const { return regs::kLinkPorts; }

std::optional<End> Grid::far_end(End end) const {
  if (end.port >= regs::kLinkPorts) return std::nullopt;
  const bool plus = end.port % 2 == 0;
  const std::uint32_t next =
      ape_torus_step(&description(), end.router, end.port / 2, plus ? 1 : -1);
  const bool wraps = plus == (next < end.router);
  if (next == end.router || (wraps && is_mesh())) return std::nullopt;
  return End{next, end.port ^ 1};
}

std::uint32_t Grid::channels() const {
  if (!policy().deadlock_avoidance) return 1;
  return (is_mesh() ? 1 : 2) + description().adaptive;
}

std::unique_ptr<RoutingFunction> Grid::routing(std::uint32_t router) const {
  return std::make_unique<TorusRouting>(registers(router));
}

std::uint32_t Grid::next_port(std::uint32_t router, std::uint32_t node) const {
  while (routers_.size() < nodes()) {
    addresses_.push_back(address(routers_.size()));
    routers_.emplace_back(registers(routers_.size()));
  }
  return routers_[router].route(addresses_[node], {Route::kLocal, 0}).port;
}

std::vector<std::uint32_t> Grid::block(const std::array<std::uint32_t, 3>& extents,
                                       const std::array<std::uint32_t, 3>& axes) const {
  const std::array<std::uint32_t, 3> strides{1, dims()[0], dims()[0] * dims()[1]};
  std::vector<std::uint32_t> ids{0};
  for (const std::uint32_t axis : axes) {
    const std::size_t slice = ids.size();
    while (ids.size() < slice * std::min(extents[axis], dims()[axis])) {
      ids.push_back(ids[ids.size() - slice] + strides[axis]);
    }
  }
  return ids;
}

// All the rings of a dimension are alike, so one of each has any cycle that stays in a dimension. A
// cycle that does not must turn back to an earlier one. Such a turn is allowed everywhere or
// nowhere, so it shows in a corner.
std::vector<Sample> Grid::samples() const {
  std::vector<Sample> all;
  for (const std::vector<std::uint32_t>& ids : {block({dims()[0], 1, 1}), block({1, dims()[1], 1}),
                                                block({1, 1, dims()[2]}), block({3, 3, 3})}) {
    all.push_back({ids, ids});
  }
  return all;
}

// One router that settles every tie for plus, and one for minus.
std::vector<std::unique_ptr<RoutingFunction>> Grid::tossed_routing(std::uint32_t router) const {
  if (is_mesh()) return CheckedShape::tossed_routing(router);
  const Field reach = regs::router::kDecodePlusReach;
  std::vector<std::unique_ptr<RoutingFunction>> all;
  for (const std::uint32_t less : {0, 1}) {
    RouteRegisters settled = registers(router);
    for (std::size_t axis = 0; axis < settled.decode.size(); ++axis) {
      std::uint32_t& decode = settled.decode[axis];
      decode ^= reach.with(reach.get(decode)) ^ reach.with((dims()[axis] - less) / 2);
    }
    all.push_back(std::make_unique<TorusRouting>(settled));
  }
  return all;
}

// A route's length is the sum of those along each dimension.
Distances Grid::distances() const {
  Distances found;
  for (const std::uint64_t radix : dims()) {
    const std::uint64_t rings = nodes() / radix;
    found.diameter += is_mesh() ? radix - 1 : radix / 2;
    found.total +=
        rings * rings * (is_mesh() ? radix * (radix * radix - 1) / 3 : radix * (radix * radix / 4));
  }
  return found;
}

// Across each dimension. If that splits the middle slice, it does so across the slice's longer
// side.
std::vector<std::vector<std::uint32_t>> Grid::node_orders() const {
  std::vector<std::vector<std::uint32_t>> orders;
  for (std::uint32_t across = 0; across < 3; ++across) {
    std::array axes{(across + 1) % 3, (across + 2) % 3, across};
    if (dims()[axes[0]] > dims()[axes[1]]) std::swap(axes[0], axes[1]);
    if (dims()[across] > 1) orders.push_back(block(dims(), axes));
  }
  return orders;
}

bool Grid::halves_best() const {
  const std::uint32_t longest = std::max({dims()[0], dims()[1], dims()[2]});
  return longest % 2 == 0 || longest == nodes();
}

}  // namespace apevp::topology
