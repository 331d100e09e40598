#pragma once

#include <cstdint>
#include <string_view>

namespace apevp {

/// A random stream of one named component: SplitMix64, with distributions of our own, because
/// those of the standard library differ between implementations.
class Random {
 public:
  Random(std::uint64_t seed, std::string_view name);

  std::uint64_t next();
  /// Uniform in [0, bound).
  std::uint64_t below(std::uint64_t bound);
  /// The number of failures before the next success, at most 2^62.
  std::uint64_t geometric(double success);

 private:
  std::uint64_t state_;
};

}  // namespace apevp
