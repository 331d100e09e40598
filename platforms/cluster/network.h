#pragma once

#include <systemc>

#include "models/router/fabric.h"
#include "platforms/cluster/bare_fabrics.h"
#include "platforms/cluster/deadlock.h"
#include "platforms/cluster/findings.h"
#include "platforms/cluster/partition.h"
#include "platforms/config/platform.h"

namespace apevp {

/// What lies between the nodes: the cables, and the switches that have no host.
class Network {
 public:
  /// `nodes` has the fabric of each, null for those of other ranks. They and the platform must
  /// outlive the network. Construct it outside any module.
  Network(const Platform& platform, std::uint64_t seed, std::vector<Fabric*> nodes);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  const Platform& platform() const { return platform_; }
  const Topology& topology() const { return topology_; }
  const Partition& partition() const { return partition_; }
  /// This rank's, as routers.
  const std::vector<std::uint32_t>& switches() const { return switches_; }
  /// Of a node or a switch. Null if it is another rank's.
  Fabric* fabric(std::uint32_t router) const { return fabrics_[router]; }

  /// No cable anywhere is quicker. kNever if there is none.
  Time shortest_flight() const { return shortest_flight_; }
  /// How long the slowest cable takes over a few words.
  Time longest_crossing() const { return longest_crossing_; }
  /// Null if the port has no cable, or is another rank's.
  Phy* phy_at(End end) const { return phys_[index_of(end)]; }
  /// At whichever ends of that port's cable are here.
  void set_plugged(End end, bool plugged) const;

  /// The counters of the cables and the switches.
  void count(Counters& counters) const;
  /// Collective. It may be called while other packets still move.
  Deadlock find_deadlock() const;
  /// Collective. Adds the links that are down and, if asked, every packet that waits.
  void diagnose(Findings& findings, bool lists_packets) const;

 private:
  class Cables;

  std::size_t index_of(End end) const { return first_phys_[end.router] + end.port; }
  void lay_cables(std::uint64_t seed);
  void lay_cable(const std::array<End, 2>& ends, std::uint64_t seed);
  void power_on() const;
  std::optional<WaitingBuffer> waiting_buffer(std::uint32_t router,
                                              const BlockedPacket& packet) const;

  const Platform& platform_;
  const Topology& topology_;
  Partition partition_;
  BareFabrics bare_;
  std::vector<std::uint32_t> switches_;
  /// These two go by router.
  std::vector<Fabric*> fabrics_;
  std::vector<std::size_t> first_phys_;
  std::vector<Phy*> phys_;
  Time shortest_flight_ = kNever;
  Time longest_crossing_ = 0;
};

/// Of a node's router, or of a switch.
SwitchParams switch_params(const Platform& platform, std::uint32_t router, std::uint64_t seed);
/// "node3" or "switch12", as in the names of modules.
std::string module_name(const Topology& topology, std::uint32_t router);

}  // namespace apevp
