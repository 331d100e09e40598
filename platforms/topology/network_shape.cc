#include "platforms/topology/network_shape.h"

#include <algorithm>

namespace apevp {

NetworkShape::NetworkShape(TopologyParams params, const RoutePolicy& policy)
    : params_(std::move(params)), policy_(policy) {}

void NetworkShape::set_size(std::uint32_t nodes, std::uint32_t switches) {
  nodes_ = nodes;
  switches_ = switches;
  const std::array<std::uint32_t, 3> row{nodes, 1, 1};
  std::copy_n((is_grid() ? params_.dims : row).begin(), 3, description_.dims);
  std::copy_n(policy_.dimension_order.begin(), 3, description_.order);
  description_.wrap_channel = policy_.deadlock_avoidance ? 1 : 0;
  description_.mesh = params_.kind == TopologyKind::kMesh ? 1 : 0;
  description_.adaptive = policy_.routing == Routing::kAdaptive ? 1 : 0;
  description_.managed = is_grid() ? 0 : 1;
}

std::uint32_t NetworkShape::address(std::uint32_t node) const {
  return is_grid() ? ape_torus_address(&description_, node) : node;
}

std::optional<std::uint32_t> NetworkShape::node_at(std::uint32_t address) const {
  const std::uint32_t node = is_grid() ? ape_torus_node(&description_, address) : address;
  if (node >= nodes_ || this->address(node) != address) return std::nullopt;
  return node;
}

RouteRegisters NetworkShape::registers(std::uint32_t router) const {
  ape_routes computed{};
  ape_torus_routes(&description_, router, &computed);
  RouteRegisters registers{computed.control};
  std::copy_n(computed.ring, 3, registers.ring.begin());
  std::copy_n(computed.decode, 3, registers.decode.begin());
  return registers;
}

std::uint32_t NetworkShape::hops(std::uint32_t from, std::uint32_t to) const {
  std::uint32_t count = 0;
  for (; from != to; ++count) from = far_end({from, next_port(from, to)}).value_or(End{to}).router;
  return count;
}

std::string NetworkShape::router_name(std::uint32_t router) const {
  return router < nodes_ ? "node " + std::to_string(router)
                         : "switch " + std::to_string(router - nodes_);
}

std::string NetworkShape::port_name(End end) const {
  return is_grid() ? torus_port_name(end.port) : "p" + std::to_string(end.port);
}

std::optional<std::uint32_t> NetworkShape::port_named(std::uint32_t router,
                                                      std::string_view name) const {
  for (std::uint32_t port = 0; port < ports(router); ++port) {
    if (name == port_name({router, port}) || (router < nodes_ && name == torus_port_name(port)) ||
        (!is_grid() && name == std::to_string(port))) {
      return port;
    }
  }
  return std::nullopt;
}

}  // namespace apevp
