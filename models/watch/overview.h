#pragma once

#include <map>
#include <set>
#include <vector>

#include "models/router/topology.h"
#include "models/watch/health.h"

namespace apevp {

/// What a supervisor makes of the reports that reach it.
class Overview {
 public:
  /// Without a topology it infers nothing.
  Overview(const Topology* topology, std::uint32_t router) : topology_(topology), router_(router) {}

  /// Returns what is news in it, and in what follows from it.
  std::vector<HealthEvent> take(const regs::Diagnostic& report);

 private:
  bool is_sound(const Topic& topic) const;
  std::vector<bool> reachable() const;
  void infer(std::vector<HealthEvent>& news);

  const Topology* topology_;
  std::uint32_t router_;
  /// Of the last report that each router has made on each topic.
  std::map<std::pair<std::uint32_t, Topic>, std::uint32_t> serials_;
  std::map<Topic, WatchHealth> health_;
  std::set<End> broken_;
  std::set<std::uint32_t> cut_off_;
};

}  // namespace apevp
