#include "platforms/topology/grid.h"

#include "register_map.h"

namespace apevp::topology {

Grid::Grid(const TopologyParams& params, const RoutePolicy& policy) : NetworkShape(params, policy) {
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
  return TorusRouting(registers(router)).route(address(node), {Route::kLocal, 0}).port;
}

}  // namespace apevp::topology
