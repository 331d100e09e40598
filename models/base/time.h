#pragma once

#include <cstdint>
#include <limits>
#include <string>

namespace apevp {

/// Simulated time in picoseconds.
using Time = std::uint64_t;
using Hertz = std::uint64_t;
using BitsPerSecond = std::uint64_t;
__extension__ using Wide = unsigned __int128;

inline constexpr Time kNanosecond = 1000;
inline constexpr Time kMicrosecond = 1000 * kNanosecond;
inline constexpr Time kMillisecond = 1000 * kMicrosecond;
inline constexpr Time kSecond = 1000 * kMillisecond;
inline constexpr Time kNever = std::numeric_limits<Time>::max();
/// No run goes past this, which keeps sums of times far from overflow.
inline constexpr Time kEndOfTime = 1'000'000 * kSecond;

inline constexpr std::uint32_t kKibibyte = 1024;
inline constexpr std::uint32_t kMebibyte = 1024 * kKibibyte;
inline constexpr Hertz kMegahertz = 1'000'000;
inline constexpr BitsPerSecond kGigabit = 1'000'000'000;

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::uint64_t divide_nearest(Wide value, Wide divisor) {
  return static_cast<std::uint64_t>((value + divisor / 2) / divisor);
}

constexpr Time transfer_time(std::uint64_t bytes, BitsPerSecond rate) {
  return divide_nearest(Wide{bytes} * 8 * kSecond, rate);
}

/// A clock whose edges are the multiples of its period. It never ticks; models ask for edges.
struct Clock {
  Time period = 1;
  /// Of the period, times 2^64. Edges are asked for too often to divide.
  std::uint64_t reciprocal = kNever / period;

  static constexpr Clock of(Hertz frequency) { return {divide_nearest(kSecond, frequency)}; }
  /// The first edge at or after `time`.
  constexpr Time edge(Time time) const {
    // The quotient is exact or one too small.
    Time edge = static_cast<Time>(Wide{time} * reciprocal >> 64) * period;
    edge += edge < time ? period : 0;
    return edge + (edge < time ? period : 0);
  }
  /// The number of the last edge at or before `time`.
  constexpr std::uint64_t cycle_at(Time time) const {
    const auto cycle = static_cast<std::uint64_t>(Wide{time} * reciprocal >> 64);
    return cycle + (time - cycle * period >= period ? 1 : 0);
  }
  constexpr Time cycles(std::uint64_t count) const { return count * period; }
};

/// For messages, such as "12.345 us".
std::string format_time(Time time);

}  // namespace apevp
