#include "platforms/native/spin_detector.h"

#include <algorithm>

namespace apevp {
namespace {

constexpr Time kPauseDivisor = 65536;
constexpr Time kLongestPause = kSecond / 1000;

}  // namespace

void SpinDetector::computed() {
  may_end_itself_ = true;
  first_miss_since_computing_ = kNever;
}

bool SpinDetector::missed(Time now) {
  naps_ = 0;
  if (misses_++ == 0) {
    first_miss_ = now;
    may_end_itself_ = false;  // what came before the loop says nothing about it
  }
  first_miss_since_computing_ = std::min(first_miss_since_computing_, now);
  return now - first_miss_ > timeout_ && (!may_end_itself_ || misses_ > kMostMisses);
}

bool SpinDetector::napped(Time now) {
  if (naps_++ == 0) first_nap_ = now;
  return naps_ > kMostNaps && now - first_nap_ > timeout_;
}

Time SpinDetector::pause(Time now) const {
  return std::min((now - std::min(first_miss_since_computing_, now)) / kPauseDivisor,
                  kLongestPause);
}

}  // namespace apevp
