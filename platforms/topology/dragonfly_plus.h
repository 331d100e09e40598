#pragma once

#include "platforms/topology/global_links.h"
#include "platforms/topology/managed_shape.h"

namespace apevp::topology {

/// Groups that are fat trees of two levels, whose spines have the global cables. A group's leaves
/// are numbered before its spines, and each has its down ports first.
///
/// Only a detour changes channel, where it turns towards its destination.
class DragonflyPlus final : public ManagedShape {
 public:
  DragonflyPlus(const TopologyParams& params, const RoutePolicy& policy);
  /// Of each spine, with `auto` worked out.
  static std::uint32_t global_ports(const TopologyParams& params);

  std::optional<End> far_end(End end) const override;
  std::uint32_t next_port(std::uint32_t router, std::uint32_t node) const override;
  std::vector<Sample> samples() const override;
  std::uint32_t stages() const override { return kEjection + 1; }
  std::uint32_t stage(End out) const override;

 private:
  enum Stage : std::uint8_t { kInjection, kUp, kGlobal, kDown, kEjection };
  struct Seat {
    std::uint32_t group;
    bool spine;
    /// Among the leaves or the spines of the group.
    std::uint32_t number;
  };
  /// A node by its group and its number there.
  struct Target {
    std::uint32_t group, node;
  };

  std::uint32_t switch_ports(std::uint32_t /*router*/) const override { return 2 * half_; }
  std::uint32_t staged_channels() const override { return adaptive() ? 2 : 1; }
  void offer(std::uint32_t router, std::uint32_t node, Route from, Offers& offers) const override;

  Seat seat_of(std::uint32_t router) const;
  Target target_of(std::uint32_t node) const;
  std::uint32_t router_at(Seat seat) const;
  /// From a spine to the target's leaf.
  std::uint32_t hops_left(std::uint32_t group, std::uint32_t spine, Target target) const;

  /// Leaves and spines in a group, nodes on a leaf, and down ports.
  std::uint32_t half_;
  GlobalLinks links_;
};

}  // namespace apevp::topology
