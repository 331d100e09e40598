#pragma once

#include "platforms/topology/global_links.h"
#include "platforms/topology/managed_shape.h"

namespace apevp::topology {

/// Groups of switches that are cabled each to each. A switch has its nodes' ports, then those to
/// the others of its group, then its global ports.
///
/// The channel tells a packet's phase: on channel 0 it is still in its source group, where it may
/// set out for a third group. It goes on from there by the shortest route.
class Dragonfly final : public ManagedShape {
 public:
  Dragonfly(const TopologyParams& params, const RoutePolicy& policy);
  /// Of each switch, with `auto` worked out.
  static std::uint32_t global_ports(const TopologyParams& params);

  std::optional<End> far_end(End end) const override;
  std::uint32_t next_port(std::uint32_t router, std::uint32_t node) const override;
  std::vector<Sample> samples() const override;
  std::uint32_t stages() const override { return kEjection + 1; }
  std::uint32_t stage(End out) const override;
  std::vector<std::vector<std::uint32_t>> node_orders() const override;

 private:
  enum Stage : std::uint8_t { kInjection, kLocal, kGlobal, kEjection };
  /// A switch by its group and its number there.
  struct Seat {
    std::uint32_t group, router;
  };
  /// A node's switch, and its own number in the group.
  struct Target : Seat {
    std::uint32_t node;
  };

  std::uint32_t switch_ports(std::uint32_t /*router*/) const override { return ports_; }
  std::uint32_t staged_channels() const override { return adaptive() ? 3 : 2; }
  std::uint32_t arrival_stage(End in) const override;
  void offer(std::uint32_t router, std::uint32_t node, Route from, Offers& offers) const override;

  Seat seat_of(std::uint32_t router) const;
  Target target_of(std::uint32_t node) const;
  std::uint32_t router_at(Seat seat) const;
  std::uint32_t local_port(std::uint32_t from, std::uint32_t to) const;
  std::uint32_t port_for(Seat seat, GlobalLinks::Place exit) const;
  /// Between switches, by the shortest route.
  std::uint32_t hops_left(Seat seat, Target target) const;
  std::uint32_t hops_over(GlobalLinks::Place exit, Target target) const;

  std::uint32_t group_routers_, router_nodes_, first_global_, ports_;
  GlobalLinks links_;
};

}  // namespace apevp::topology
