#pragma once

#include "models/link/cable.h"
#include "models/router/switch.h"
#include "platforms/cluster/findings.h"
#include "platforms/cluster/torus.h"

namespace apevp {

/// The cables between the nodes' switches.
class Network {
 public:
  /// `switches` has one per node, and they must outlive the network.
  Network(const Platform& platform, std::uint64_t seed, std::vector<Switch*> switches);

  void count(Counters& counters) const;
  /// Adds the links that are down and the packets that are stuck.
  void diagnose(Findings& findings) const;
  Cable& cable_at(Torus::End end) const;

 private:
  Torus torus_;
  std::vector<Switch*> switches_;
  /// By the node at the plus end, and dimension.
  std::vector<std::unique_ptr<Cable>> cables_;
};

SwitchParams switch_params(const Platform& platform);

}  // namespace apevp
