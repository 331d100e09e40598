#pragma once

#include "models/base/time.h"

namespace apevp {

/// Tells a program that waits in vain from one that only looks for events as it works.
class SpinDetector {
 public:
  /// A loop that computes or reads the clock may have an end of its own, and nothing shows whether
  /// it has. It is trusted for this many misses, which take about a second to simulate.
  static constexpr std::uint64_t kMostMisses = 4'000'000;

  explicit SpinDetector(Time timeout) : timeout_(timeout) {}

  /// Something has reached the node, which may be what it waits for.
  void reset() { *this = SpinDetector(timeout_); }
  void computed();
  void read_clock() { may_end_itself_ = true; }
  /// Counts a look that finds nothing. True once only an arrival can end the wait.
  bool missed(Time now);
  /// How long a poll may sleep. It grows with the spin, which keeps a long one cheap to simulate.
  Time pause(Time now) const;

 private:
  Time timeout_;
  Time first_miss_ = kNever;
  Time first_miss_since_computing_ = kNever;
  std::uint64_t misses_ = 0;
  bool may_end_itself_ = false;
};

}  // namespace apevp
