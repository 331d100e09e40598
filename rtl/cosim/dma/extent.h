#pragma once

#include <utility>

#include "rtl/cosim/dma/pins.h"

namespace apevp::cosim::dma {

/// The bus addresses of a payload that have yet to be read or written.
class Extent {
 public:
  Extent() = default;
  /// As on the pins now, with the second segment's length still to come.
  explicit Extent(const SegmentPins& pins)
      : address_(pins.first_address.get()),
        second_address_(pins.second_address.get()),
        first_left_(static_cast<std::uint32_t>(pins.first_length.get())) {}

  void set_length(std::uint32_t length) {
    second_left_ = length - first_left_;
    if (address_ + first_left_ == second_address_) first_left_ += std::exchange(second_left_, 0);
  }
  /// Counts the bins of its shape. Call it before any byte is taken.
  void cover(Instance& rtl, bool reading) const;

  /// Of the next byte.
  std::uint64_t address() const { return address_; }
  /// How many bytes follow from there without a jump. 0 at the end.
  std::uint32_t contiguous() const { return first_left_; }
  void take(std::uint32_t bytes) {
    address_ += bytes;
    first_left_ -= bytes;
    if (first_left_ != 0) return;
    address_ = second_address_;
    first_left_ = std::exchange(second_left_, 0);
  }

  static std::vector<std::string> bins();

 private:
  std::uint64_t address_ = 0;
  std::uint64_t second_address_ = 0;
  std::uint32_t first_left_ = 0;
  std::uint32_t second_left_ = 0;
};

}  // namespace apevp::cosim::dma
