#include "models/cpu/clint.h"

namespace apevp::rv32 {
namespace {

constexpr std::uint64_t kMsip = 0x0000;
constexpr std::uint64_t kMtimecmp = 0x4000;
constexpr std::uint64_t kMtime = 0xBFF8;

}  // namespace

Clint::Clint(Core& core) : core_(core) {
  core.hart().set_timer(
      [this](std::uint64_t cycle) { return ticks_at(core_.clock().cycles(cycle)); });
}

bool Clint::access(std::uint64_t offset, const BusAccess& access) {
  if (access.length != 4 || offset % 4 != 0 || (access.write && access.debug)) return false;
  const std::uint64_t now = ticks_at(scheduler_.now());
  const std::uint64_t place = offset / 8 * 8;
  const Field half{offset == place ? 0U : 32U, 32};
  const std::uint64_t old = place == kMtimecmp ? deadline_
                            : place == kMtime  ? now
                            : place == kMsip
                                ? core_.hart().csrs().pending(Cause::kSoftwareInterrupt)
                                : 0;
  if (!access.write) {
    access.set_value(half.get(old));
    return true;
  }
  const std::uint64_t value = (old & ~half.with(half.max())) | half.with(access.value());
  if (place == kMsip) core_.set_interrupt(Cause::kSoftwareInterrupt, (value & 1) != 0);
  if (place == kMtimecmp) deadline_ = value;
  if (place == kMtime) tick_offset_ += value - now;
  compare();
  return true;
}

void Clint::compare() {
  const Time now = scheduler_.now();
  const bool expired = ticks_at(now) >= deadline_;
  core_.set_interrupt(Cause::kTimerInterrupt, expired);
  const std::uint64_t remaining = deadline_ - ticks_at(now);
  if (expired || remaining > kEndOfTime / kTick.period) return timer_.stop();
  timer_.start(kTick.cycles(now / kTick.period + remaining));
}

void Clint::expire() {
  if (!may_expire || may_expire()) compare();
}

}  // namespace apevp::rv32
