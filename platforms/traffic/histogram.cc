#include "platforms/traffic/histogram.h"

#include <algorithm>

namespace apevp {
namespace {

constexpr unsigned kPrecisionBits = 10;

// Like a floating-point number: an exponent, and the bits below the leading one.
std::size_t bucket_of(std::uint64_t sample) {
  const auto width = static_cast<unsigned>(64 - __builtin_clzll(sample | 1));
  const std::size_t dropped = std::max(width, kPrecisionBits + 1) - (kPrecisionBits + 1);
  return (dropped << kPrecisionBits) + (sample >> dropped);
}

}  // namespace

void Histogram::add(std::uint64_t sample) {
  const std::size_t index = bucket_of(sample);
  if (index >= buckets_.size()) buckets_.resize(index + 1);
  ++buckets_[index].count;
  buckets_[index].largest = std::max(buckets_[index].largest, sample);
  ++count_;
  least_ = std::min(least_, sample);
  sum_ += sample;
}

void Histogram::merge(const Histogram& other) {
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (std::size_t index = 0; index < other.buckets_.size(); ++index) {
    buckets_[index].count += other.buckets_[index].count;
    buckets_[index].largest = std::max(buckets_[index].largest, other.buckets_[index].largest);
  }
  count_ += other.count_;
  least_ = std::min(least_, other.least_);
  sum_ += other.sum_;
}

std::uint64_t Histogram::quantile(unsigned permille) const {
  std::uint64_t wanted = std::max<std::uint64_t>(1, divide_up(count_ * permille, 1000));
  auto bucket = buckets_.begin();
  for (; bucket->count < wanted; ++bucket) wanted -= bucket->count;
  return bucket->largest;
}

}  // namespace apevp
