#pragma once

#include <systemc>

#include "models/router/fabric.h"
#include "platforms/cluster/findings.h"
#include "platforms/cluster/torus.h"

namespace apevp {

/// The cables between the nodes' switches.
class Network : public sc_core::sc_module {
 public:
  /// `switches` has one per node, null for those of other ranks. They must outlive the network.
  Network(const sc_core::sc_module_name& name, const Platform& platform, std::uint64_t seed,
          std::vector<Fabric*> switches);

  const Torus& torus() const { return torus_; }
  /// No cable anywhere is quicker. kNever if there is none.
  Time shortest_flight() const { return shortest_flight_; }
  /// How long the slowest cable takes over a few words.
  Time longest_crossing() const { return longest_crossing_; }
  /// Null if the port has no cable, or is another rank's.
  Phy* phy_at(Torus::End end) const { return phys_[index_of(end)]; }
  /// At whichever ends of that port's cable are here.
  void set_plugged(Torus::End end, bool plugged) const;

  void count(Counters& counters) const;
  /// Collective. Adds the links that are down and, if nothing can move any more, the packets that
  /// are stuck.
  void diagnose(Findings& findings, bool at_rest) const;

 private:
  static std::size_t index_of(Torus::End end) {
    return std::size_t{end.node} * regs::kLinkPorts + end.port;
  }
  void start_of_simulation() override;
  void lay_cable(Torus::End plus, const LinkParams& params, std::uint64_t seed);

  Torus torus_;
  std::vector<Fabric*> switches_;
  std::vector<Phy*> phys_;
  Time shortest_flight_ = kNever;
  Time longest_crossing_ = 0;
};

SwitchParams switch_params(const Platform& platform, std::uint32_t node, std::uint64_t seed);

}  // namespace apevp
