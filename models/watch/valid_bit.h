// The heartbeat of a watchdog register, worked out from the time instead of being simulated.
#pragma once

#include <algorithm>

#include "models/base/time.h"

namespace apevp {

/// Reads end each period, and writes come a quarter and three quarters into it.
struct Rhythm {
  bool runs() const { return period != 0; }
  Time next_read(Time now) const { return last_read(now) + period; }
  /// These two count what happens at `now`. They give `start` if there has been none.
  Time last_read(Time now) const { return now - (now - start) % period; }
  Time last_write(Time now) const {
    const Time first = start + period / 4;
    return now < first ? start : now - (now - first) % (period / 2);
  }

  Time start = 0;
  /// A multiple of 4, or 0.
  Time period = 0;
};

/// A bit that a writer sets twice a period and a reader clears once. Either may stop.
class ValidBit {
 public:
  bool is_set(Time now) const {
    if (!rhythm_.runs()) return set_;
    const Time written = writing_ ? rhythm_.last_write(now) : 0;
    const Time read = reading_ ? rhythm_.last_read(now) : 0;
    return std::max(written, read) > since_ ? written > read : set_;
  }
  /// The first read that will find it clear, unless something changes. kNever if none will.
  Time first_miss(Time now) const {
    if (!rhythm_.runs() || writing_) return kNever;
    return rhythm_.next_read(now) + (is_set(now) ? rhythm_.period : 0);
  }

  void force(bool set, Time now) {
    set_ = set;
    since_ = now;
  }
  /// Says which of the two keep to the rhythm from now on.
  void drive(Rhythm rhythm, bool writing, bool reading, Time now) {
    force(is_set(now), now);
    rhythm_ = rhythm;
    writing_ = writing;
    reading_ = reading;
  }

 private:
  Rhythm rhythm_;
  /// `set_` is its value at that time.
  Time since_ = 0;
  bool set_ = false;
  bool writing_ = false;
  bool reading_ = false;
};

}  // namespace apevp
