#include "platforms/cluster/curfew.h"

#include "platforms/ranks/ranks.h"

namespace apevp {
namespace {

constexpr Time kShortestGap = kMillisecond;
constexpr Time kGapDivisor = 16;
constexpr Time kGraceAfterFailure = 20 * kMillisecond;

bool has_cores(const Platform& platform) {
  return platform.host.cpu != HostCpu::kNative ||
         platform.firmware.kind != FirmwareChoice::Kind::kNative;
}

void add(Census& census, const Census& more) {
  census.all_ended = census.all_ended && more.all_ended;
  census.any_fatal = census.any_fatal || more.any_fatal;
  census.any_busy = census.any_busy || more.any_busy;
  census.any_spinning = census.any_spinning || more.any_spinning;
  census.first_failure = std::min(census.first_failure, more.first_failure);
}

}  // namespace

Census Census::take(const std::vector<std::unique_ptr<Board>>& boards) {
  Census census;
  for (const auto& board : boards) {
    const Host& host = board->host();
    add(census, {host.has_ended(), host.ends_run() || board->firmware().has_failed(),
                 host.is_busy(), host.is_spinning(), host.failed_at()});
  }
  std::vector<Census> ranks;
  Ranks::world().all_gather_fixed(census, ranks);
  for (const Census& rank : ranks) add(census, rank);
  return census;
}

Curfew::Curfew(const Platform& platform)
    : next_look_(has_cores(platform) ? kShortestGap : kNever) {}

bool Curfew::has_come(const Census& census) {
  const Time now = next_look_;
  next_look_ += std::max(kShortestGap, now / kGapDivisor);
  const bool busy_in_vain = census.any_busy && census.first_failure != kNever &&
                            now > census.first_failure + kGraceAfterFailure;
  return census.any_fatal || census.all_ended || busy_in_vain;
}

}  // namespace apevp
