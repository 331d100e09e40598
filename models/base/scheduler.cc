#include "models/base/scheduler.h"

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <algorithm>
#include <stdexcept>
#include <systemc>
#include <utility>

namespace apevp {

// Someone else's platform may have chosen a finer resolution than ours.
std::uint64_t Scheduler::ticks_per_picosecond() {
  if (picosecond_.value() == 0) picosecond_ = sc_core::sc_time(1, sc_core::SC_PS);
  const std::uint64_t ticks = picosecond_.value();
  if (ticks == 0) throw std::runtime_error("apevp needs a time resolution of 1 ps or finer");
  return ticks;
}

Scheduler& Scheduler::create() { return *(instance_ = new Scheduler); }

Time Scheduler::kernel_time() { return from_kernel(sc_core::sc_time_stamp()); }

Scheduler::Scheduler() : wake_(new sc_core::sc_event) {
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.set_sensitivity(wake_);
  sc_core::sc_spawn([this] { dispatch(); }, "apevp_scheduler", &options);
}

void Scheduler::at(Time time, std::function<void()> action) {
  using Action = std::function<void()>;
  const auto run = [](void* stored) { (*std::unique_ptr<Action>(static_cast<Action*>(stored)))(); };
  at(time, Phase::kAction, {run, new Action(std::move(action))});
}

void Scheduler::enqueue_unbatched(Wheel::Key key, Callback callback, Prefetcher prefetcher) {
  if (ring_.add(key, callback, now_ << kPhaseBits)) return;
  wheel_.batch(key).emplace_back(callback, prefetcher);
}

void Scheduler::notify(sc_core::sc_event& event) {
  if (ahead_) return to_notify_.push_back(&event);
  event.notify();
}

void Scheduler::dispatch() {
  now_ = kernel_time();
  for (sc_core::sc_event* event : to_notify_) event->notify();
  to_notify_.clear();
  dispatching_ = true;
  run_before((now_ + 1) << kPhaseBits);
  const Time kernel = now_;
  if (horizon_.load(std::memory_order_relaxed) > now_ && !sc_core::sc_pending_activity()) {
    run_ahead();
  }
  dispatching_ = false;
  if (now_ == kernel) return wake_kernel(now_);
  wake_->notify(to_kernel(now_ - kernel));
}

inline void Scheduler::run_first() {
  if (wheel_.first_key() < ring_.first_key()) return run_batch();
  --pending_;
  ring_.take_first()();
}

void Scheduler::run_ahead() {
  ahead_ = true;
  for (;;) {
    const Time next = first_key() >> kPhaseBits;
    const bool stops =
        idle() || !to_notify_.empty() || next >= horizon_.load(std::memory_order_relaxed);
    if (stops && next != now_) break;  // an instant that has begun runs to its end
    now_ = next;
    run_first();
  }
  ahead_ = false;
  if (sc_core::sc_pending_activity()) {
    throw std::logic_error("an event has woken a process other than through Scheduler::notify");
  }
}

void Scheduler::run_before(Wheel::Key limit) {
  while (first_key() < limit) run_first();
}

void Scheduler::run_batch() {
  const Wheel::Key key = wheel_.first_key();
  // What runs in between is of an earlier phase, and so has another list.
  std::vector<Event>& events = running_[key % running_.size()];
  wheel_.take_first(events);
  for_each_prefetched(
      events,
      [](const Event& event, unsigned depth) {
        if (event.prefetcher != nullptr) event.prefetcher(event.callback.object, depth);
      },
      [this, key](const Event& event) {
        --pending_;
        event.callback();
        if (first_key() < key) run_before(key);
      });
}

void Scheduler::wake_kernel(Time now) {
  // The checks of stopped timers may remain, in the past even. They go with the next real event.
  if (idle()) return wake_->cancel();
  wake_->notify(to_kernel(std::max(first_key() >> kPhaseBits, now) - now));
}

void Ticker::request(Time time, bool needed) {
  const bool revives = needed && !std::exchange(needed_, true);
  if (revives) ++scheduler_.pending_;
  if (time < due_) {
    due_ = time;
    scheduler_.enqueue(time, phase_, Callback::to<&Ticker::fire>(this));
  } else if (revives && !scheduler_.dispatching_) {
    scheduler_.wake_kernel(scheduler_.now());
  }
}

void Ticker::fire() {
  ++scheduler_.pending_;  // the dispatcher counted this event off, but only `needed_` is counted
  if (due_ > scheduler_.now()) return;
  due_ = kNever;
  if (std::exchange(needed_, false)) --scheduler_.pending_;
  callback_();
}

void Timer::start(Time deadline) {
  Scheduler& scheduler = Scheduler::instance();
  const bool revives = scheduler.idle();
  if (!running()) ++scheduler.pending_;
  deadline_ = deadline;
  if (deadline < next_check_) {
    enqueue();
  } else if (revives && !scheduler.dispatching_) {
    scheduler.wake_kernel(scheduler.now());
  }
}

void Timer::stop() {
  if (!running()) return;
  deadline_ = kNever;
  Scheduler& scheduler = Scheduler::instance();
  --scheduler.pending_;
  if (scheduler.idle() && !scheduler.dispatching_) scheduler.wake_kernel(scheduler.now());
}

void Timer::enqueue() {
  next_check_ = deadline_;
  Scheduler::instance().enqueue(deadline_, Phase::kAction, Callback::to<&Timer::check>(this));
}

void Timer::check() {
  Scheduler& scheduler = Scheduler::instance();
  ++scheduler.pending_;  // the dispatcher counted this check off, but only the timer is counted
  const Time now = scheduler.now();
  if (next_check_ <= now) next_check_ = kNever;
  if (deadline_ <= now) {
    stop();
    callback_();
  } else if (deadline_ < next_check_) {
    enqueue();
  }
}

}  // namespace apevp
