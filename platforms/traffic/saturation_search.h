#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

namespace apevp {

/// Chooses loads that close in on the highest one that a network carries, to within 2%. It works up
/// from a light load, since those are the quickest to simulate, and then bisects.
class SaturationSearch {
 public:
  explicit SaturationSearch(double largest) : largest_(largest) {}

  /// Empty once the search is over.
  std::optional<double> next() const {
    if (!saturated_) {
      if (carried_ == largest_) return std::nullopt;
      return carried_ == 0 ? kFirst : std::min(2 * carried_, largest_);
    }
    if (*saturated_ - carried_ <= kPrecision * *saturated_ || *saturated_ < kSmallest) {
      return std::nullopt;
    }
    return to_three_digits((carried_ + *saturated_) / 2);
  }
  void note(double load, bool saturated) {
    if (saturated) {
      saturated_ = load;
    } else {
      carried_ = load;
    }
  }

  /// Empty if no load has saturated the network.
  std::optional<double> highest_carried() const {
    return saturated_ ? std::optional(carried_) : std::nullopt;
  }

 private:
  static constexpr double kFirst = 0.05;
  static constexpr double kSmallest = 1e-6;
  static constexpr double kPrecision = 0.02;

  // So that a load which is printed can be typed again.
  static double to_three_digits(double load) {
    double scale = 1;
    while (load * scale < 100) scale *= 10;
    return std::round(load * scale) / scale;
  }

  double largest_;
  double carried_ = 0;
  std::optional<double> saturated_;
};

}  // namespace apevp
