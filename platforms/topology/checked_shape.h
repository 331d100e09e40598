#pragma once

#include "platforms/topology/network_shape.h"

namespace apevp::topology {

/// Packets from each of some nodes to each of some others.
struct Sample {
  std::vector<std::uint32_t> sources, destinations;
};

/// In cables, along the routes that take no alternative.
struct Distances {
  std::uint32_t diameter = 0;
  /// Counts only the cables between two switches.
  std::uint32_t switch_diameter = 0;
  /// Over all ordered pairs of nodes.
  std::uint64_t total = 0;
};

/// A shape with the symmetries that spare `check` from following every pair of nodes.
class CheckedShape : public NetworkShape {
 public:
  /// If the routes have a cycle, so have these packets: among the stages, or without stages, among
  /// the links themselves.
  virtual std::vector<Sample> samples() const = 0;
  /// Links fall into this many stages, such as "local" and "global", or none. A router treats alike
  /// the packets that came by links of one stage.
  virtual std::uint32_t stages() const { return 0; }
  /// Of the link that leaves by this end.
  virtual std::uint32_t stage(End /*out*/) const { return 0; }
  /// Routes that between them have every outcome of `Ties::kRandom`.
  virtual std::vector<std::unique_ptr<RoutingFunction>> tossed_routing(std::uint32_t router) const;

  /// Unless overridden, it needs one sample. Its destinations stand for equally many nodes, and
  /// each source for the nodes up to the next, which share its switch.
  virtual Distances distances() const;
  /// Orders of the nodes in which few cables are likely to join the first half to the second.
  virtual std::vector<std::vector<std::uint32_t>> node_orders() const;
  /// Whether the best of those is known to be the best of all halvings.
  virtual bool halves_best() const { return false; }

 protected:
  using NetworkShape::NetworkShape;
};

/// 0, `step`, and so on below `end`.
std::vector<std::uint32_t> ids_below(std::uint32_t end, std::uint32_t step = 1);

/// The same object as `topology_of` gives.
const CheckedShape& checked_shape(const TopologyParams& params, const RoutePolicy& policy);

}  // namespace apevp::topology
