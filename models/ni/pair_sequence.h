#pragma once

#include "register_map.h"

namespace apevp {

/// The sequence numbers that one node keeps about another. They wrap with the footer's field.
struct PairSequence {
  enum class Turn : std::uint8_t { kNow, kEarly, kPast };
  static constexpr auto kMask = static_cast<std::uint32_t>(regs::footer::kSequence.max());

  std::uint32_t take_number() {
    const std::uint32_t number = next_to_send;
    next_to_send = (number + 1) & kMask;
    return number;
  }
  /// Half of all numbers count as still to come, and half as already seen.
  Turn turn_of(std::uint32_t number) const {
    const std::uint32_t lead = (number - next_expected) & kMask;
    return lead == 0 ? Turn::kNow : lead <= kMask / 2 ? Turn::kEarly : Turn::kPast;
  }
  void expect_next() { next_expected = (next_expected + 1) & kMask; }

  std::uint32_t next_to_send = 0;
  std::uint32_t next_expected = 0;
};

}  // namespace apevp
