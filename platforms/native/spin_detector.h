#pragma once

#include "models/base/time.h"

namespace apevp {

/// Tells a program that waits in vain from one that only looks for events as it works.
class SpinDetector {
 public:
  /// A loop that computes or reads the clock may have an end of its own, and nothing shows whether
  /// it has. It is trusted for this many misses, which take about a second to simulate.
  static constexpr std::uint64_t kMostMisses = 4'000'000;
  /// The same for a loop that sleeps or computes and never polls, which is more likely to be work.
  static constexpr std::uint64_t kMostNaps = 10'000'000;

  explicit SpinDetector(Time timeout) : timeout_(timeout) {}

  /// Something has reached the node, which may be what it waits for.
  void reset() { *this = SpinDetector(timeout_); }
  void computed();
  void read_clock() { may_end_itself_ = true; }
  /// Counts a look that finds nothing. True once only an arrival can end the wait.
  bool missed(Time now);
  /// Counts a sleep or a computation that has just ended. True once only an arrival is likely to
  /// end the loop.
  bool napped(Time now);
  /// In a row: with no arrival, poll or register access between them.
  std::uint64_t naps() const { return naps_; }
  void accessed_register() { naps_ = 0; }
  /// How long a poll may sleep. It grows with the spin, which keeps a long one cheap to simulate.
  Time pause(Time now) const;

 private:
  Time timeout_;
  Time first_miss_ = kNever;
  Time first_miss_since_computing_ = kNever;
  std::uint64_t misses_ = 0;
  Time first_nap_ = kNever;
  std::uint64_t naps_ = 0;
  bool may_end_itself_ = false;
};

}  // namespace apevp
