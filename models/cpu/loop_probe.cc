#include "models/cpu/loop_probe.h"

#include <algorithm>

namespace apevp::rv32 {
namespace {

constexpr std::uint32_t kLeastPatience = 16;
constexpr std::uint32_t kMostPatience = 1024;
// Watching is slow, so a program that works is watched for under a thousandth of its instructions.
constexpr std::uint64_t kLongestRest = 1 << 22;

}  // namespace

void LoopProbe::start(const Registers& registers) {
  if (watching() || period_ != 0) return;
  patience_ = kLeastPatience;
  started_when_due_ = false;
  begin_round(registers);
}

void LoopProbe::start_if_due(const Registers& registers, std::uint64_t retired) {
  if (retired < next_try_ || watching() || period_ != 0) return;
  start(registers);
  started_when_due_ = true;
  next_try_ = retired + rest_;
  rest_ = std::min(2 * rest_, kLongestRest);
}

void LoopProbe::begin_round(const Registers& registers) {
  first_ = registers;
  seen_ = 0;
  accessed_.clear();
  overwritten_.clear();
}

bool LoopProbe::involves(std::uint32_t address, std::uint32_t length) const {
  if (!watching() && period_ == 0) return false;
  return std::any_of(accessed_.begin(), accessed_.end(), [&](const Window& window) {
    return window.holds(address) || Window{address, length}.holds(window.offset);
  });
}

void LoopProbe::accessed(std::uint32_t address, std::uint32_t length) {
  if (!accessed_.empty() && accessed_.back().offset + accessed_.back().size == address) {
    accessed_.back().size += length;
  } else {
    accessed_.push_back({address, length});
  }
}

void LoopProbe::will_write(const DirectMemory& memory, std::uint32_t address,
                           std::uint32_t length) {
  for (std::uint32_t byte = 0; byte < length; ++byte) {
    overwritten_.push_back({address + byte, *memory.at(address + byte)});
  }
}

bool LoopProbe::memory_is_restored(const DirectMemory& memory) {
  // Only the first entry of each address tells what it held at the start.
  std::stable_sort(overwritten_.begin(), overwritten_.end(),
                   [](const auto& a, const auto& b) { return a.address < b.address; });
  overwritten_.erase(
      std::unique(overwritten_.begin(), overwritten_.end(),
                  [](const auto& a, const auto& b) { return a.address == b.address; }),
      overwritten_.end());
  return std::all_of(overwritten_.begin(), overwritten_.end(),
                     [&](const Overwritten& old) { return *memory.at(old.address) == old.byte; });
}

// Brent's search for a cycle: each round starts from the state that the last one reached, and is
// twice as long.
void LoopProbe::retired(const Registers& registers, const DirectMemory& memory) {
  ++seen_;
  if (registers.pc == first_.pc &&
      std::equal(first_.x.begin(), first_.x.begin() + kDiscard, registers.x.begin()) &&
      memory_is_restored(memory)) {
    period_ = seen_;
    patience_ = 0;
    if (!started_when_due_) return;
    rest_ = kShortestRest;
    next_try_ = 0;
  } else if (seen_ == kMostPatience) {
    cancel();
  } else if (seen_ == patience_) {
    patience_ *= 2;
    begin_round(registers);
  }
}

}  // namespace apevp::rv32
