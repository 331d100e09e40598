#include "platforms/cluster/lockstep.h"

#include <systemc>

#include "platforms/tools/interrupt.h"

namespace apevp {
namespace {

// How long a run may go on after something has stopped it.
constexpr Time kLongestWindow = kMicrosecond;
constexpr Time kLongestStride = kMillisecond;
constexpr std::chrono::milliseconds kStrideWallTime{50};

Time next_activity() {
  if (!sc_core::sc_start_of_simulation_invoked()) return 0;
  if (!sc_core::sc_pending_activity()) return kNever;
  return Scheduler::kernel_time() + Scheduler::from_kernel(sc_core::sc_time_to_pending_activity());
}

}  // namespace

Lockstep::Lockstep(const Network& network, std::function<void(Time now)> report)
    : window_(std::min(network.shortest_flight(), kLongestWindow)),
      report_(std::move(report)),
      stride_(window_) {
  if (Ranks::world().count() > 1) border_.emplace(network);
}

Stop Lockstep::run(Time limit, const Outstanding& outstanding) {
  for (meet(outstanding);; meet(outstanding)) {
    if (all_.halted || all_.signal != 0) return settle(Stop::kPaused, all_.last_activity);
    if (all_.stop_time != kNever) return settle(Stop::kPaused, std::min(all_.stop_time, limit));
    if (outstanding && all_.outstanding == 0) return settle(Stop::kDone, now_);
    if (all_.next_activity == kNever) return settle(Stop::kAtRest, all_.last_activity);
    if (all_.next_activity >= limit) return settle(Stop::kTimeLimit, limit);
    const bool by_windows = border_ || outstanding;
    now_ =
        std::min(limit, by_windows ? window_end(all_.next_activity) : all_.next_activity + stride_);
    advance(now_);
    pace();
  }
}

void Lockstep::wait_until(Time time) { settle(Stop::kAtRest, time); }

Time Lockstep::stop_time() const {
  return stop_requested_at() == kNever ? kNever : window_end(stop_requested_at());
}

void Lockstep::advance(Time end) const {
  while (!halted() && next_activity() < std::min(end, stop_time())) {
    Scheduler::instance().run_ahead_until(std::min(end, stop_time()));
    const Time span = std::min(end, stop_time()) - Scheduler::kernel_time();
    sc_core::sc_start(Scheduler::to_kernel(span), sc_core::SC_EXIT_ON_STARVATION);
  }
}

void Lockstep::meet(const Outstanding& outstanding) {
  if (border_) border_->exchange();
  all_ = {next_activity(),
          Scheduler::time(),
          stop_time(),
          outstanding ? outstanding() : 0,
          interrupt::signal(),
          Scheduler::instance().idle(),
          halted()};
  if (!border_) return;
  Ranks::world().all_gather_fixed(all_, each_);
  all_.outstanding = 0;
  for (const Status& rank : each_) {
    all_.next_activity = std::min(all_.next_activity, rank.next_activity);
    all_.last_activity = std::max(all_.last_activity, rank.last_activity);
    all_.stop_time = std::min(all_.stop_time, rank.stop_time);
    all_.outstanding += rank.outstanding;
    all_.signal = std::max(all_.signal, rank.signal);
    all_.idle = all_.idle && rank.idle;
    all_.halted = all_.halted || rank.halted;
  }
  interrupt::note(all_.signal);
}

void Lockstep::pace() {
  const auto wall = std::chrono::steady_clock::now();
  const bool quick = wall - std::exchange(stride_began_, wall) < kStrideWallTime;
  stride_ = std::clamp(quick ? 2 * stride_ : stride_ / 4, window_, kLongestStride);
  if (report_) report_(now_);
}

// Brings this rank's clock up to the others', since reports and meters read it.
Stop Lockstep::settle(Stop stop, Time time) {
  now_ = time;
  const Time target = std::min(time, next_activity());
  if (const Time clock = Scheduler::kernel_time(); target > clock) {
    sc_core::sc_start(Scheduler::to_kernel(target - clock), sc_core::SC_RUN_TO_TIME);
  }
  return stop;
}

}  // namespace apevp
