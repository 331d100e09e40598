#include "models/base/random.h"

#include <cmath>

#include "models/base/time.h"

namespace apevp {

Random::Random(std::uint64_t seed, std::string_view name) : state_(seed) {
  for (const char letter : name) state_ = next() ^ static_cast<unsigned char>(letter);
}

std::uint64_t Random::next() {
  std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
  return mixed ^ mixed >> 31;
}

std::uint64_t Random::below(std::uint64_t bound) {
  return static_cast<std::uint64_t>(Wide{next()} * bound >> 64);
}

std::uint64_t Random::geometric(double success) {
  constexpr std::uint64_t kMost = std::uint64_t{1} << 62;
  if (success >= 1) return 0;
  if (success <= 0) return kMost;
  const double uniform = static_cast<double>((next() >> 11) + 1) * 0x1p-53;
  const double failures = std::log(uniform) / std::log1p(-success);
  return failures < static_cast<double>(kMost) ? static_cast<std::uint64_t>(failures) : kMost;
}

}  // namespace apevp
