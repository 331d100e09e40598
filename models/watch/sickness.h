#pragma once

#include "models/watch/valid_bit.h"
#include "register_map.h"

namespace apevp {

/// Judges one link by its faults. It is sick from the end of a period that had too many, until the
/// end of one that had none.
///
/// Each relapse doubles the quiet time that it needs, and the last is for good. So the reports of
/// sick links, which meet faults themselves, cannot feed on each other without end.
class Sickness {
 public:
  bool is_sick() const { return sick_; }
  /// When the verdict changes unless more faults come, or kNever.
  Time due() const { return due_; }

  void add_faults(std::uint64_t faults, std::uint32_t threshold, Rhythm rhythm, Time now) {
    const Time end = rhythm.next_read(now);
    faults_ = faults + (end == period_end_ ? faults_ : 0);
    period_end_ = end;
    if (sick_) {
      due_ = recovery(rhythm);
    } else if (threshold != 0 && faults_ >= threshold) {
      due_ = std::min(due_, end);
    }
  }
  /// Call it when `due` has come.
  void turn(Rhythm rhythm) {
    sick_ = !sick_;
    bouts_ += sick_ ? 1 : 0;
    due_ = sick_ ? recovery(rhythm) : kNever;
  }

 private:
  Time recovery(Rhythm rhythm) const {
    return bouts_ < regs::kWatchdogRelapses ? period_end_ + (rhythm.period << (bouts_ - 1))
                                            : kNever;
  }

  /// Of the last period that had any faults.
  Time period_end_ = 0;
  std::uint64_t faults_ = 0;
  Time due_ = kNever;
  std::uint32_t bouts_ = 0;
  bool sick_ = false;
};

}  // namespace apevp
