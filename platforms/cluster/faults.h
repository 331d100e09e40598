#pragma once

#include <deque>
#include <functional>

#include "models/ni/nic_module.h"
#include "platforms/cluster/network.h"

namespace apevp {

/// Makes the platform's `faults` strike, and keeps track of those that have.
class Faults {
 public:
  /// What a run with hosts has besides its network.
  struct Nodes {
    std::function<NicModule&(std::uint32_t node)> nic;
    /// Once all programs have, a fault comes too late to strike.
    std::function<bool()> have_ended;
  };

  /// Without `nodes`, every fault must be one of a link.
  Faults(const std::vector<Fault>& faults, const Network& network, Nodes nodes = {});
  Faults(const Faults&) = delete;
  Faults& operator=(const Faults&) = delete;

  /// Counts those that have struck, and warns of the others.
  void conclude(Counters& counters) const;

 private:
  struct Aimed {
    Fault fault;
    /// Of its warning, which may be held back and written later.
    std::string source;
    /// Events of its sort since its time.
    std::uint64_t seen = 0;
    bool struck = false;
  };

  void strike_on_time(Aimed& aimed);
  void watch(std::uint32_t node);
  /// Returns whether the event is to fail. `describe` completes "strikes ...".
  bool see(std::uint32_t node, FaultEvent event, const std::function<std::string()>& describe);
  static void strike(Aimed& aimed, const std::string& victim);

  Scheduler& scheduler_ = Scheduler::instance();
  const Network& network_;
  Nodes nodes_;
  std::deque<Aimed> all_;
  /// Those that wait for an event, by node.
  std::map<std::uint32_t, std::vector<Aimed*>> watching_;
};

}  // namespace apevp
