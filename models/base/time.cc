#include "models/base/time.h"

#include <fmt/core.h>

namespace apevp {

std::string format_time(Time time) {
  return fmt::format("{}.{:03} us", time / kMicrosecond, time % kMicrosecond / kNanosecond);
}

}  // namespace apevp
