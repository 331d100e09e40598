#pragma once

#include "platforms/topology/managed_shape.h"

namespace apevp::topology {

/// Port d flips bit d of a node's id, and routes flip the lowest bit first. If a NIC has too few
/// ports for that, each node has a switch that does it, with the node on its last port.
class Hypercube final : public ManagedShape {
 public:
  Hypercube(const TopologyParams& params, const RoutePolicy& policy);

  std::optional<End> far_end(End end) const override;
  std::uint32_t next_port(std::uint32_t router, std::uint32_t node) const override;
  std::vector<Sample> samples() const override;
  std::uint32_t stages() const override { return dimension_ + 2; }
  std::uint32_t stage(End out) const override;
  bool halves_best() const override { return true; }

 private:
  std::uint32_t switch_ports(std::uint32_t /*router*/) const override { return dimension_ + 1; }
  bool has_adaptive_channel() const override { return adaptive(); }
  void offer(std::uint32_t router, std::uint32_t node, Route from, Offers& offers) const override;
  bool hangs_on_switch(std::uint32_t router) const { return router < switches(); }
  std::uint32_t corner(std::uint32_t router) const { return router & (nodes() - 1); }

  std::uint32_t dimension_;
};

}  // namespace apevp::topology
