#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "models/router/topology.h"

namespace apevp {

/// A topology less some cables: who can still reach whom, and by which shortest paths.
///
/// All of it follows from the cables, and is worked out on first use. So routers that know of the
/// same faults share one, which saves time and memory but tells them nothing.
class Damage {
 public:
  /// `broken` has an end of each cable, or both, in any order. The topology must never be freed.
  static std::shared_ptr<const Damage> of(const Topology& topology, std::vector<End> broken);
  /// `ends` has both ends of each, in order.
  Damage(const Topology& topology, std::vector<End> ends);

  bool is_broken(End end) const;
  bool splits_network() const;
  bool connects(std::uint32_t router, std::uint32_t other) const;
  /// The port by which a router that is connected to `node` reaches it soonest. Empty if the usual
  /// route is whole.
  std::optional<std::uint32_t> detour(std::uint32_t router, std::uint32_t node) const;

 private:
  /// The routers whose usual route to one node is cut, in order, and the ports that they take.
  using Plan = std::vector<End>;
  struct Wiring;
  class Planner;

  template <class Visit>
  void each_neighbour(std::uint32_t router, const Visit& visit) const;
  const std::vector<std::uint32_t>& islands() const;
  bool route_is_whole(std::uint32_t router, std::uint32_t node) const;

  const Topology& topology_;
  Wiring& wiring_;
  std::vector<End> ends_;
  /// The same, by the ports' places in the wiring.
  std::vector<bool> broken_;
  /// The lowest router that each is connected to.
  mutable std::vector<std::uint32_t> islands_;
  mutable bool split_ = false;
  mutable std::unordered_map<std::uint32_t, Plan> plans_;
  mutable std::uint64_t walks_ = 0;
};

}  // namespace apevp
