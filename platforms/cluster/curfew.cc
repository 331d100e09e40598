#include "platforms/cluster/curfew.h"

#include "platforms/cluster/simulation.h"

namespace apevp {
namespace {

constexpr Time kShortestGap = kMillisecond;
constexpr Time kGapDivisor = 16;

}  // namespace

Curfew::Curfew(const std::vector<std::unique_ptr<Board>>& boards) : boards_(boards) {
  ticker_.request(kShortestGap, false);
}

void Curfew::check() {
  bool all_ended = true;
  for (const auto& board : boards_) {
    if (board->host().ends_run() || board->firmware().has_failed()) return pause_simulation();
    all_ended = all_ended && board->host().has_ended();
  }
  if (all_ended) return pause_simulation();
  const Time now = Scheduler::instance().now();
  ticker_.request(now + std::max(kShortestGap, now / kGapDivisor), false);
}

}  // namespace apevp
