#include "platforms/native/spin_detector.h"

#include <gtest/gtest.h>

namespace apevp {
namespace {

TEST(SpinDetector, ABareSpinIsHopelessAfterATimeOutWithNoArrival) {
  SpinDetector spin(kSecond);
  spin.computed();
  EXPECT_FALSE(spin.missed(kSecond));
  EXPECT_FALSE(spin.missed(2 * kSecond));
  EXPECT_TRUE(spin.missed(2 * kSecond + 1));
  spin.reset();
  EXPECT_FALSE(spin.missed(3 * kSecond));
}

TEST(SpinDetector, ALoopThatComputesNeedsBothTheMissesAndTheTimeOut) {
  for (const Time step : {kNanosecond, kSecond / 1000}) {
    SpinDetector spin(kSecond);
    std::uint64_t misses = 0;
    for (; misses < 2 * SpinDetector::kMostMisses && !spin.missed(misses * step); ++misses) {
      spin.computed();
    }
    EXPECT_EQ(misses, (step == kNanosecond ? 2 : 1) * SpinDetector::kMostMisses);
  }
}

TEST(SpinDetector, ALoopThatNeverPollsNeedsBothTheNapsAndTheTimeOut) {
  for (const Time step : {kNanosecond, kSecond / 1000}) {
    SpinDetector spin(kSecond);
    std::uint64_t naps = 0;
    while (naps < 2 * SpinDetector::kMostNaps && !spin.napped(naps * step)) ++naps;
    EXPECT_EQ(naps, (step == kNanosecond ? 2 : 1) * SpinDetector::kMostNaps);
    spin.accessed_register();
    EXPECT_FALSE(spin.napped(kEndOfTime));
  }
}

TEST(SpinDetector, OnlyAnUnbrokenSpinLengthensAPoll) {
  SpinDetector spin(kSecond);
  spin.missed(0);
  EXPECT_EQ(spin.pause(65536 * kNanosecond), kNanosecond);
  EXPECT_EQ(spin.pause(1000 * kSecond), kSecond / 1000);
  spin.computed();
  spin.missed(kSecond);
  EXPECT_EQ(spin.pause(kSecond), 0U);
}

}  // namespace
}  // namespace apevp
