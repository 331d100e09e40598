#include "models/cpu/plic.h"

#include "models/base/register_spec.h"

namespace apevp::rv32 {
namespace {

constexpr Window kPriorities{0, 4 * Plic::kSources};
constexpr Window kPending{0x1000, Plic::kSources / 8};
constexpr Window kEnables{0x2000, Plic::kSources / 8};
constexpr std::uint64_t kThreshold = 0x20'0000;
constexpr std::uint64_t kClaim = 0x20'0004;
constexpr std::uint32_t kPriorityBits = 7;

template <class Bits>
std::uint32_t word_of(const Bits& bits, std::uint64_t byte) {
  return static_cast<std::uint32_t>((bits >> 8 * byte & Bits(UINT32_MAX)).to_ulong());
}

}  // namespace

void Plic::set_level(std::uint32_t source, bool high) {
  if (levels_[source] == high) return;
  levels_[source] = high;
  update();
}

void Plic::pulse(std::uint32_t source) {
  pulses_.set(source);
  update();
}

bool Plic::access(std::uint64_t offset, const BusAccess& access) {
  if (access.length != 4 || offset % 4 != 0 || (access.write && access.debug)) return false;
  if (access.write) {
    write(offset, static_cast<std::uint32_t>(access.value()));
  } else {
    access.set_value(read(offset));
    if (access.debug) return true;
    if (offset == kClaim) {
      pulses_.reset(access.value());
      claimed_.set(access.value());
    }
  }
  update();
  return true;
}

std::uint32_t Plic::read(std::uint64_t offset) const {
  if (kPriorities.holds(offset)) return priorities_[offset / 4];
  if (kPending.holds(offset)) return word_of(pending(), offset - kPending.offset);
  if (kEnables.holds(offset)) return word_of(enabled_, offset - kEnables.offset);
  return offset == kThreshold ? threshold_ : offset == kClaim ? most_urgent() : 0;
}

void Plic::write(std::uint64_t offset, std::uint32_t value) {
  if (kPriorities.holds(offset) && offset != 0) priorities_[offset / 4] = value & kPriorityBits;
  if (kEnables.holds(offset)) {
    const std::uint64_t shift = 8 * (offset - kEnables.offset);
    enabled_ = (enabled_ & ~(Sources(UINT32_MAX) << shift)) | Sources(value) << shift;
    enabled_.reset(0);
  }
  if (offset == kThreshold) threshold_ = value & kPriorityBits;
  if (offset == kClaim && value < kSources && enabled_[value]) claimed_.reset(value);
}

std::uint32_t Plic::most_urgent() const {
  const Sources candidates = pending() & enabled_;
  if (candidates.none()) return 0;
  std::uint32_t best = 0;
  for (std::uint32_t source = 1; source < kSources; ++source) {
    if (candidates[source] && priorities_[source] > priorities_[best]) best = source;
  }
  return best;
}

void Plic::update() { set_output_(priorities_[most_urgent()] > threshold_); }

}  // namespace apevp::rv32
