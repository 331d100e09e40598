#pragma once

#include <cstdint>
#include <vector>

#include "models/base/time.h"

namespace apevp {

/// Keeps the exact sum of its samples, and their quantiles to a thousandth, in bounded memory.
class Histogram {
 public:
  void add(std::uint64_t sample);

  std::uint64_t count() const { return count_; }
  /// These two need a sample.
  double mean() const { return static_cast<double>(sum_) / static_cast<double>(count_); }
  std::uint64_t percentile(unsigned percent) const;

 private:
  struct Bucket {
    std::uint64_t count = 0;
    std::uint64_t largest = 0;
  };

  std::vector<Bucket> buckets_;
  std::uint64_t count_ = 0;
  Wide sum_ = 0;
};

}  // namespace apevp
