// The channel dependency graph. docs/reference/topologies.md says what it proves.
#pragma once

#include "platforms/check/cycle.h"
#include "platforms/topology/checked_shape.h"

namespace apevp::check {

/// A virtual channel of the link that leaves by an end.
struct Channel {
  End out;
  std::uint32_t number = 0;
};

/// Follows packets through the routing functions, by every route and alternative. An edge leads
/// from each channel that a packet can hold to the one that `route` then has it wait for. An
/// alternative makes no edge, since a packet that is wholly in one buffer never has to wait for it.
class Dependencies {
 public:
  /// With `by_stage`, the links of a stage count as one. Any cycle of links is one of stages too.
  Dependencies(const topology::CheckedShape& shape, bool random_ties, bool by_stage);

  void follow(const std::vector<std::uint32_t>& sources, std::uint32_t destination);
  void follow_samples();
  /// Each is there once.
  const std::vector<Edge>& edges() const { return edges_; }
  /// What a vertex stands for, without `by_stage`.
  Channel channel(std::uint32_t vertex) const;

 private:
  struct Router {
    std::vector<std::unique_ptr<RoutingFunction>> routings;
    std::uint32_t ports = 0;
    /// Those that have an edge, by the ports and channels of their two sides.
    std::vector<bool> turns;
  };
  struct Packet {
    std::uint32_t router;
    Route from;
    std::uint32_t held;
  };

  Router& router_at(std::uint32_t index);
  void add_edge(Router& router, const Packet& packet, Route to, std::uint32_t awaited);
  std::uint32_t link_number(End out) const;
  /// Returns the vertex.
  std::uint32_t send(std::uint32_t router, Route route);

  const topology::CheckedShape& shape_;
  bool random_ties_;
  /// 0 without `by_stage`.
  std::uint32_t stages_;
  std::uint32_t channels_;
  std::uint32_t switch_ports_ = 1;
  /// For each router, 1 more than its place in `routers_`, or 0.
  std::vector<std::uint32_t> places_;
  std::vector<Router> routers_;
  /// Where packets for the current destination have been, and the same as a list.
  std::vector<bool> visited_;
  std::vector<std::size_t> visits_;
  std::vector<Packet> pending_;
  /// In place of the routers' `turns`, by the two vertices.
  std::vector<bool> stage_turns_;
  std::vector<Edge> edges_;
};

/// Channels that can each wait for the next, and the last for the first. Empty if there are none,
/// and then the routes cannot deadlock.
std::vector<Channel> dependency_cycle(const topology::CheckedShape& shape, bool random_ties);

}  // namespace apevp::check
