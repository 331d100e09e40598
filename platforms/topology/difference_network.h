#pragma once

#include "platforms/topology/managed_shape.h"

namespace apevp::topology {

/// A perfect-difference network: a ring of switches, each cabled forward and back by every nonzero
/// step of a difference set. A switch has its nodes' ports, then those forward, then those back.
///
/// Any distance is one step forward and then one back, at most, so one channel is enough.
class DifferenceNetwork final : public ManagedShape {
 public:
  DifferenceNetwork(const TopologyParams& params, const RoutePolicy& policy);

  std::optional<End> far_end(End end) const override;
  std::uint32_t next_port(std::uint32_t router, std::uint32_t node) const override;
  std::vector<Sample> samples() const override;
  std::uint32_t stages() const override { return kEjection + 1; }
  std::uint32_t stage(End out) const override;
  std::vector<std::vector<std::uint32_t>> node_orders() const override;

 private:
  enum Stage : std::uint8_t { kInjection, kForward, kBack, kEjection };

  std::uint32_t switch_ports(std::uint32_t /*router*/) const override {
    return router_nodes_ + 2 * params().order;
  }

  std::uint32_t router_nodes_;
  std::vector<std::uint32_t> steps_;
  /// By how far ahead the destination's switch is.
  std::vector<std::uint8_t> next_ports_;
};

}  // namespace apevp::topology
