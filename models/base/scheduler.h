#pragma once

#include <functional>
#include <memory>

#include "models/base/timing_wheel.h"

namespace sc_core {
class sc_event;
class sc_time;
}  // namespace sc_core

namespace apevp {

/// The one timing wheel on which all models act, driven by one SystemC method.
/// Like the kernel, it exists once per process; `now()` always equals `sc_time_stamp()`.
class Scheduler {
 public:
  static Scheduler& instance();
  static Time kernel_time();
  static Time from_kernel(const sc_core::sc_time& time);
  static sc_core::sc_time to_kernel(Time time);

  Time now() const { return dispatching_ ? now_ : kernel_time(); }
  /// True when no event is pending and no timer runs.
  bool idle() const { return pending_ == 0; }

  void at(Time time, Phase phase, Callback callback) {
    ++pending_;
    enqueue(time, phase, callback);
  }
  /// For what happens once per packet or less: it allocates.
  void at(Time time, std::function<void()> action);

 private:
  friend class Ticker;
  friend class Timer;

  Scheduler();
  void enqueue(Time time, Phase phase, Callback callback) {
    wheel_.push(time, phase, callback);
    if (!dispatching_) wake_kernel(kernel_time());
  }
  void dispatch();
  void wake_kernel(Time now);

  TimingWheel wheel_;
  sc_core::sc_event* wake_;  // never freed, because the kernel outlives static objects
  Time now_ = 0;
  bool dispatching_ = false;
  std::uint64_t pending_ = 0;
};

/// Runs a callback at the earliest time asked for. Later requests are dropped, so the callback
/// must itself ask again for whatever it leaves undone.
class Wakeup {
 public:
  Wakeup(Phase phase, Callback callback) : callback_(callback), phase_(phase) {}
  Wakeup(const Wakeup&) = delete;
  Wakeup& operator=(const Wakeup&) = delete;

  void request(Time time) {
    if (time >= due_) return;
    due_ = time;
    scheduler_.at(time, phase_, Callback::to<&Wakeup::fire>(this));
  }

 private:
  void fire() {
    if (due_ != scheduler_.now()) return;
    due_ = kNever;
    callback_();
  }

  Scheduler& scheduler_ = Scheduler::instance();
  Callback callback_;
  Time due_ = kNever;
  Phase phase_;
};

/// Like Wakeup, for a clock that may run on without keeping the simulation alive.
class Ticker {
 public:
  Ticker(Phase phase, Callback callback) : callback_(callback), phase_(phase) {}
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

  /// Unless some request since the last tick was `needed`, it ticks only if other events remain.
  void request(Time time, bool needed);

 private:
  void fire();

  Scheduler& scheduler_ = Scheduler::instance();
  Callback callback_;
  Time due_ = kNever;
  Phase phase_;
  bool needed_ = false;
};

/// A time-out that is cheap to restart and to stop. A stopped timer keeps no simulation alive.
class Timer {
 public:
  explicit Timer(Callback callback) : callback_(callback) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;

  bool running() const { return deadline_ != kNever; }
  void start(Time deadline);
  void stop();

 private:
  void check();
  void enqueue();

  Scheduler& scheduler_ = Scheduler::instance();
  Callback callback_;
  Time deadline_ = kNever;
  Time next_check_ = kNever;
};

}  // namespace apevp
