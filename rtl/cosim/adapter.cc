#include "rtl/cosim/adapter.h"

#include <algorithm>

namespace apevp::cosim {

Adapter::Adapter(Instance& rtl, Clock clock, Phase phase)
    : rtl_(rtl), clock_(clock), ticker_(phase, Callback::to<&Adapter::tick>(this)) {}

void Adapter::power_on() {
  powered_ = true;
  guarded([this] { rtl_.reset([this] { drive_settings(); }, clock_.period); });
  wake(now() + 1);
}

void Adapter::wake(Time time) {
  if (!powered()) return;
  const Time edge =
      time <= next_edge_ && now() <= next_edge_ ? next_edge_ : clock_.edge(std::max(time, now()));
  awake_until_ = std::max(awake_until_, edge);
  ticker_.request(edge, true);
}

void Adapter::tick() {
  next_edge_ = now() + clock_.period;
  guarded([this] {
    const bool busy = cycle() || awake_until_ >= next_edge_;
    if (busy || !rtl_.was_idle() || !rtl_.testbed().skips_idle()) ticker_.request(next_edge_, busy);
  });
}

}  // namespace apevp::cosim
