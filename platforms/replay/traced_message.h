#pragma once

#include <cstdint>

#include "models/base/time.h"

namespace apevp {

/// A row of a traffic trace. The nodes are ids, and may be the same one.
struct TracedMessage {
  Time time = 0;
  std::uint32_t source = 0;
  std::uint32_t destination = 0;
  /// Of payload. 0 is a packet that has none.
  std::uint64_t bytes = 0;
};

inline bool operator==(const TracedMessage& a, const TracedMessage& b) {
  return a.time == b.time && a.source == b.source && a.destination == b.destination &&
         a.bytes == b.bytes;
}

}  // namespace apevp
