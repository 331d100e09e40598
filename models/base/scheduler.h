#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <systemc>

#include "models/base/callback.h"
#include "models/base/near_ring.h"
#include "models/base/time.h"
#include "models/base/timing_wheel.h"

namespace apevp {

/// Orders what happens at one instant, so that no result depends on who scheduled first.
/// kWire is for what comes out of cables.
enum class Phase : std::uint8_t { kWire, kArrival, kAction, kArbitration, kLaunch };

/// The one timing wheel on which all models act, driven by one SystemC method.
/// Like the kernel, it exists once per process. `now()` equals `sc_time_stamp()` for every other
/// process, and for events too unless they have been let run ahead.
class Scheduler {
 public:
  static Scheduler& instance() { return instance_ != nullptr ? *instance_ : create(); }
  /// `now()`, also where there may be no scheduler yet.
  static Time time() { return instance_ != nullptr ? instance_->now() : kernel_time(); }
  static Time kernel_time();
  static Time from_kernel(const sc_core::sc_time& time) {
    return picosecond_.value() == 1 ? time.value() : time.value() / ticks_per_picosecond();
  }
  static sc_core::sc_time to_kernel(Time time) {
    // Each bus request converts twice. This product is inline, which `from_value` is not.
    if (picosecond_.value() == 1 && time < kExactInDouble) {
      return picosecond_ * static_cast<double>(time);
    }
    return sc_core::sc_time::from_value(time * ticks_per_picosecond());
  }

  Time now() const { return dispatching_ ? now_ : std::max(now_, kernel_time()); }
  /// True when no event is pending and no timer runs.
  bool idle() const { return pending_ == 0; }

  /// Events run by time, then by phase, then in the order of these calls.
  void at(Time time, Phase phase, Callback callback, Prefetcher prefetcher = nullptr) {
    ++pending_;
    enqueue(time, phase, callback, prefetcher);
  }
  /// For what happens once per packet or less: it allocates.
  void at(Time time, std::function<void()> action);

  /// Temporal decoupling. While the kernel has nothing else to do, events before `horizon` run
  /// without it, and it catches up before any thread does. 0, the default, ends that at once.
  void run_ahead_until(Time horizon) { horizon_.store(horizon, std::memory_order_relaxed); }
  /// How an event wakes a thread: at this instant, once the instant's other events have run.
  void notify(sc_core::sc_event& event);

 private:
  friend class Ticker;
  friend class Timer;

  struct Event {
    Event(Callback what, Prefetcher loader) : callback(what), prefetcher(loader) {}

    Callback callback;
    Prefetcher prefetcher;
  };
  using Wheel = TimingWheel<Event>;
  static constexpr unsigned kPhaseBits = 3;
  static constexpr Time kExactInDouble = Time{1} << 52;

  Scheduler();
  static Scheduler& create();
  static std::uint64_t ticks_per_picosecond();
  void enqueue(Time time, Phase phase, Callback callback, Prefetcher prefetcher = nullptr) {
    const Wheel::Key key =
        std::clamp(time, now_, 2 * kEndOfTime) << kPhaseBits | static_cast<unsigned>(phase);
    if (std::vector<Event>* batch = wheel_.find(key)) {
      batch->emplace_back(callback, prefetcher);
    } else {
      enqueue_unbatched(key, callback, prefetcher);
    }
    if (!dispatching_) wake_kernel(kernel_time());
  }
  void enqueue_unbatched(Wheel::Key key, Callback callback, Prefetcher prefetcher);
  Wheel::Key first_key() const { return std::min(ring_.first_key(), wheel_.first_key()); }
  void dispatch();
  void run_ahead();
  void run_before(Wheel::Key limit);
  void run_first();
  void run_batch();
  void wake_kernel(Time now);

  static inline Scheduler* instance_ = nullptr;
  /// Zero until the first conversion, since asking for it fixes the kernel's resolution.
  static inline sc_core::sc_time picosecond_;
  Wheel wheel_;
  /// The batch of each phase that is running, or that ran last.
  std::array<std::vector<Event>, 1U << kPhaseBits> running_;
  sc_core::sc_event* wake_;  // never freed, because the kernel outlives static objects
  Time now_ = 0;
  std::atomic<Time> horizon_{0};  // a signal handler may lower it
  bool dispatching_ = false;
  bool ahead_ = false;
  std::vector<sc_core::sc_event*> to_notify_;
  std::uint64_t pending_ = 0;
  /// It is offered only events whose key has no batch yet, so at equal keys its event runs first.
  NearRing<Callback> ring_;
};

/// The earliest time asked for. It tells the event of that request from those it has overtaken.
class Alarm {
 public:
  /// True if an event must be scheduled for that time.
  bool set(Time time) {
    if (time >= due_) return false;
    due_ = time;
    return true;
  }
  /// For each such event to ask.
  bool rings(Time now) {
    if (due_ != now) return false;
    due_ = kNever;
    return true;
  }

 private:
  Time due_ = kNever;
};

/// Runs a callback at the earliest time asked for. Later requests are dropped, so the callback
/// must itself ask again for whatever it leaves undone.
class Wakeup {
 public:
  Wakeup(Phase phase, Callback callback) : callback_(callback), phase_(phase) {}
  Wakeup(const Wakeup&) = delete;
  Wakeup& operator=(const Wakeup&) = delete;

  void request(Time time) {
    if (alarm_.set(time)) scheduler_.at(time, phase_, Callback::to<&Wakeup::fire>(this));
  }

 private:
  void fire() {
    if (alarm_.rings(scheduler_.now())) callback_();
  }

  Scheduler& scheduler_ = Scheduler::instance();
  Callback callback_;
  Alarm alarm_;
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

  Time deadline_ = kNever;
  Time next_check_ = kNever;
  Callback callback_;
};

}  // namespace apevp
