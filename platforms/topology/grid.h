#pragma once

#include "platforms/topology/network_shape.h"

namespace apevp::topology {

/// A torus or a mesh. A dimension of radix 1 has no cables, and a ring of two nodes has two.
class Grid final : public NetworkShape {
 public:
  Grid(const TopologyParams& params, const RoutePolicy& policy);

  std::uint32_t ports(std::uint32_t router) const override;
  std::optional<End> far_end(End end) const override;
  std::uint32_t channels() const override;
  std::unique_ptr<RoutingFunction> routing(std::uint32_t router) const override;
  std::uint32_t next_port(std::uint32_t router, std::uint32_t node) const override;

 private:
  bool is_mesh() const { return description().mesh != 0; }
};

}  // namespace apevp::topology
