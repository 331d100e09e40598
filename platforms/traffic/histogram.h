#pragma once

#include <cstdint>
#include <vector>

#include "models/base/time.h"

namespace apevp {

/// Keeps the exact sum of its samples, and their quantiles to a thousandth, in bounded memory.
class Histogram {
 public:
  void add(std::uint64_t sample);
  void merge(const Histogram& other);

  std::uint64_t count() const { return count_; }
  /// These need a sample.
  double mean() const { return static_cast<double>(sum_) / static_cast<double>(count_); }
  std::uint64_t least() const { return least_; }
  /// The sample that so many thousandths of all do not exceed.
  std::uint64_t quantile(unsigned permille) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(buckets_, count_, least_, sum_);
  }

 private:
  struct Bucket {
    template <class Archive>
    void serialize(Archive& archive) {
      archive(count, largest);
    }

    std::uint64_t count = 0;
    std::uint64_t largest = 0;
  };

  std::vector<Bucket> buckets_;
  std::uint64_t count_ = 0;
  std::uint64_t least_ = kNever;
  Wide sum_ = 0;
};

}  // namespace apevp
