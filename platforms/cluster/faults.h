#pragma once

#include <deque>
#include <functional>
#include <set>

#include "models/ni/nic_module.h"
#include "platforms/cluster/network.h"
#include "platforms/cluster/partition.h"

namespace apevp {

/// Makes the platform's `faults` strike, and keeps track of those that have.
class Faults {
 public:
  /// Of this rank's nodes.
  using Nics = std::function<NicModule&(std::uint32_t node)>;

  /// Without `nics`, every fault must be one of a link.
  Faults(const std::vector<Fault>& faults, const Network& network, Nics nics = {});
  Faults(const Faults&) = delete;
  Faults& operator=(const Faults&) = delete;

  /// The first time after this at which a fault is due, or kNever.
  Time next_after(Time time) const;
  /// All programs have ended, so any fault that is due from now on comes too late to strike.
  void disarm() { armed_ = false; }
  /// Counts those that have struck, and warns of the others.
  void conclude(Counters& counters) const;

  /// If set, it runs on every rank for each fault that watchdogs can find, and must carry out a
  /// fatal one.
  std::function<void(const Fault& fault)> on_watched;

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
  const Partition& partition_;
  Nics nics_;
  bool armed_ = true;
  std::set<Time> times_;
  std::deque<Aimed> all_;
  /// Those that wait for an event, by node.
  std::map<std::uint32_t, std::vector<Aimed*>> watching_;
};

}  // namespace apevp
