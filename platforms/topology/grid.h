#pragma once

#include "platforms/topology/checked_shape.h"

namespace apevp::topology {

/// A torus or a mesh. A dimension of radix 1 has no cables, and a ring of two nodes has two.
class Grid final : public CheckedShape {
 public:
  Grid(const TopologyParams& params, const RoutePolicy& policy);

  std::uint32_t ports(std::uint32_t router) const override;
  std::optional<End> far_end(End end) const override;
  std::uint32_t channels() const override;
  std::unique_ptr<RoutingFunction> routing(std::uint32_t router) const override;
  std::uint32_t next_port(std::uint32_t router, std::uint32_t node) const override;
  std::vector<Sample> samples() const override;
  std::vector<std::unique_ptr<RoutingFunction>> tossed_routing(std::uint32_t router) const override;
  Distances distances() const override;
  std::vector<std::vector<std::uint32_t>> node_orders() const override;
  bool halves_best() const override;

 private:
  /// The nodes whose coordinates are below `extents`, with the first of `axes` changing fastest.
  std::vector<std::uint32_t> block(const std::array<std::uint32_t, 3>& extents,
                                   const std::array<std::uint32_t, 3>& axes = {0, 1, 2}) const;
  bool is_mesh() const { return description().mesh != 0; }

  /// Each node's routes and address, made when `next_port` is first asked, since detours ask often.
  mutable std::vector<TorusRouting> routers_;
  mutable std::vector<std::uint32_t> addresses_;
};

}  // namespace apevp::topology
