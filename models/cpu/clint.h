#pragma once

#include "models/bus/device_socket.h"
#include "models/cpu/core.h"

namespace apevp::rv32 {

/// The software interrupt and the timer of one hart, in SiFive's layout.
class Clint {
 public:
  static constexpr Clock kTick = Clock::of(10 * kMegahertz);

  /// If set, it is asked as the timer expires. On false the interrupt waits for `release`.
  std::function<bool()> may_expire;

  explicit Clint(Core& core);

  bool access(std::uint64_t offset, const BusAccess& access);
  void release() { compare(); }
  void stop() { timer_.stop(); }

 private:
  std::uint64_t ticks_at(Time time) const { return time / kTick.period + tick_offset_; }
  void compare();
  void expire();

  Scheduler& scheduler_ = Scheduler::instance();
  Core& core_;
  Timer timer_{Callback::to<&Clint::expire>(this)};
  std::uint64_t deadline_ = UINT64_MAX;
  std::uint64_t tick_offset_ = 0;
};

}  // namespace apevp::rv32
