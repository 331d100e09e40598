#include "platforms/cluster/curfew.h"

#include "platforms/cluster/simulation.h"

namespace apevp {
namespace {

constexpr Time kShortestGap = kMillisecond;
constexpr Time kGapDivisor = 16;
constexpr Time kGraceAfterFailure = 20 * kMillisecond;

}  // namespace

Curfew::Curfew(const std::vector<std::unique_ptr<Board>>& boards) : boards_(boards) {
  ticker_.request(kShortestGap, false);
}

void Curfew::check() {
  bool all_ended = true;
  bool any_busy = false;
  Time first_failure = kNever;
  for (const auto& board : boards_) {
    if (board->host().ends_run() || board->firmware().has_failed()) return pause_simulation();
    all_ended = all_ended && board->host().has_ended();
    any_busy = any_busy || board->host().is_busy();
    first_failure = std::min(first_failure, board->host().failed_at());
  }
  const Time now = Scheduler::instance().now();
  const bool busy_in_vain =
      any_busy && first_failure != kNever && now > first_failure + kGraceAfterFailure;
  if (all_ended || busy_in_vain) return pause_simulation();
  ticker_.request(now + std::max(kShortestGap, now / kGapDivisor), false);
}

}  // namespace apevp
