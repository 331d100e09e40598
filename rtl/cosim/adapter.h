#pragma once

#include "models/base/scheduler.h"
#include "rtl/cosim/testbed.h"

namespace apevp::cosim {

/// Clocks an instance from the timing wheel. A subclass turns transactions into its pins and back.
///
/// The clock stops only while the RTL says that it is idle and the subclass is not busy. RTL that
/// never says so is clocked for as long as anything else happens, but keeps no simulation alive.
class Adapter {
 public:
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  virtual ~Adapter() = default;

  /// Resets the RTL and starts its clock. Several adapters may use one instance in turn.
  void power_on();
  void power_off() { powered_ = false; }

 protected:
  Adapter(Instance& rtl, Clock clock, Phase phase);

  /// Sets the inputs that hold from reset on. All inputs have just been zeroed.
  virtual void drive_settings() = 0;
  /// Does the cycle that ends now, up to and including `clock_edge`. Returns whether it is busy:
  /// the next cycle's inputs may differ from this one's, or the scoreboard is owed something.
  virtual bool cycle() = 0;

  /// Asks for a cycle at the first edge, not yet made, at or after `time`.
  void wake(Time time);
  void clock_edge() { rtl_.clock(clock_.period); }
  bool powered() const { return powered_ && !rtl_.testbed().failure(); }
  Time now() const { return scheduler_.now(); }

  /// Runs what touches the RTL or the scoreboard outside `cycle`, and reports its Mismatch.
  template <class Action>
  void guarded(const Action& action) {
    if (!powered()) return;
    try {
      action();
    } catch (const Mismatch& error) {
      rtl_.testbed().fail(rtl_, error.what());
    }
  }

  Instance& rtl_;
  const Clock clock_;

 private:
  void tick();

  Scheduler& scheduler_ = Scheduler::instance();
  Ticker ticker_;
  Time next_edge_ = 0;
  /// The last time given to `wake`. Until then the clock runs, and keeps the simulation alive.
  Time awake_until_ = 0;
  bool powered_ = false;
};

/// Counts the cycles for which something has been owed with no progress.
class Patience {
 public:
  /// Far more than any pipeline's depth.
  static constexpr std::uint64_t kCycles = 1000;

  /// Call it in every cycle. True once the wait is too long; `allowance` is a wait that is due.
  bool exhausted(bool owed, bool progressed, std::uint64_t allowance = 0) {
    waited_ = owed && !progressed ? waited_ + 1 : 0;
    return waited_ > kCycles + allowance;
  }

 private:
  std::uint64_t waited_ = 0;
};

}  // namespace apevp::cosim
