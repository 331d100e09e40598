#include "platforms/traffic/histogram.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

namespace apevp {
namespace {

RC_GTEST_PROP(Histogram, PercentilesAreRightToAThousandth, ()) {
  auto samples = *rc::gen::nonEmpty<std::vector<std::uint32_t>>();
  const auto permille = *rc::gen::inRange(1U, 1001U);
  Histogram histogram;
  Histogram other;
  for (const std::uint32_t sample : samples) (sample % 3 == 0 ? other : histogram).add(sample);
  histogram.merge(other);
  std::sort(samples.begin(), samples.end());
  const std::uint64_t exact = samples[divide_up(samples.size() * permille, 1000) - 1];
  RC_ASSERT(histogram.least() == samples.front());
  RC_ASSERT(histogram.quantile(permille) >= exact);
  RC_ASSERT(histogram.quantile(permille) <= exact + exact / 1000);
}

TEST(Histogram, TheMeanOfHugeSamplesDoesNotOverflow) {
  Histogram histogram;
  for (int count = 0; count < 4; ++count) histogram.add(std::uint64_t{1} << 63);
  EXPECT_EQ(histogram.mean(), 0x1p63);
}

}  // namespace
}  // namespace apevp
