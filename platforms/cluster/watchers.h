#pragma once

#include <deque>

#include "models/watch/watcher.h"
#include "platforms/cluster/board.h"
#include "platforms/cluster/network.h"

namespace apevp {

/// The watchdogs of a cluster as a whole: those of its switches, which no driver arms, the faults
/// that stop a host or a NIC, and the record of who knew of each fault when.
class Watchers {
 public:
  /// Of this rank's nodes.
  using Boards = std::function<Board&(std::uint32_t node)>;

  Watchers(const Network& network, Boards boards);
  Watchers(const Watchers&) = delete;
  Watchers& operator=(const Watchers&) = delete;

  /// Every rank calls it as a fault of a link, a `host-hang` or a `nic-dead` is due.
  void strike(const Fault& fault);
  /// Counts the reports of this rank's switches.
  void count(Counters& counters) const;
  /// Collective. For each of those faults, in the order in which they struck.
  std::vector<Awareness> conclude() const;

 private:
  struct SwitchWatcher {
    SwitchWatcher(std::string its_name, Fabric& fabric, bool detours)
        : name(std::move(its_name)),
          watcher(fabric, detours, Logger(Component::kRouter, name.c_str())) {}

    std::string name;
    Watcher watcher;
  };

  void hang_host(std::uint32_t node);
  void kill_nic(std::uint32_t node);
  /// This rank's ends of the cables that lead to that node.
  std::vector<End> ends_facing(std::uint32_t node) const;

  const Network& network_;
  Boards boards_;
  std::deque<SwitchWatcher> switches_;
  /// This rank's, by router.
  std::map<std::uint32_t, Watcher*> watchers_;
  std::vector<Fault> struck_;
};

/// What every watchdog of a platform is given.
Watcher::Settings watchdog_settings(const Platform& platform);

}  // namespace apevp
