#pragma once

#include "models/base/fifo.h"
#include "models/base/register_file.h"
#include "models/watch/watcher.h"

namespace apevp {

/// The `watchdog` block of a NIC: the two registers by which host and NIC watch each other, and
/// the events of its watcher. Healthy heartbeats are not simulated. Whatever could change a verdict
/// schedules the read that would find it.
class WatchBlock {
 public:
  /// `interrupt` sets `core.link_events.watchdog`. The rest is the watcher's.
  WatchBlock(RegisterFile& registers, Fabric& fabric, bool detours, Logger log,
             std::function<void(OpenBody)> inject, std::function<void()> interrupt);

  Watcher& watcher() { return watcher_; }
  void set_nic_health(WatchHealth health);
  /// The host's timer stops with its CPU.
  void host_hangs();
  /// All stops, but for the host's timer, whose next read runs `on_host_alarm`.
  void nic_dies();

  std::function<void()> on_host_alarm;

 private:
  void attach_events();
  void control(std::uint64_t value);
  void write_host(std::uint64_t value);
  bool control_has(Field bit) const { return bit.get(control_) != 0; }
  bool timer_beats() const { return control_has(regs::watchdog::kControlHeartbeat) && !host_hung_; }
  void drive();
  void catch_up();
  void plan();
  void read();
  void add_event(const HealthEvent& event);

  Scheduler& scheduler_ = Scheduler::instance();
  RegisterFile& registers_;
  Logger log_;
  std::function<void()> interrupt_;
  Watcher watcher_;
  std::uint64_t control_ = 0;
  ValidBit host_valid_, nic_valid_;
  /// What the two would say of themselves at the next read.
  WatchHealth host_says_ = WatchHealth::kNormal;
  WatchHealth nic_says_ = WatchHealth::kNormal;
  bool host_hung_ = false;
  bool nic_dead_ = false;
  /// The first read that finds `host.valid` clear.
  Time host_missed_ = kNever;
  Time read_due_ = kNever;
  Timer reader_{Callback::to<&WatchBlock::read>(this)};
  Fifo<HealthEvent> events_;
};

}  // namespace apevp
