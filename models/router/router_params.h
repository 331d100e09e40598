#pragma once

#include <cstdint>

#include "models/base/time.h"

namespace apevp {

enum class Switching : std::uint8_t { kCutThrough, kStoreAndForward };
enum class Arbitration : std::uint8_t { kRoundRobin, kFixedPriority };

struct RouterParams {
  Hertz clock = 250 * kMegahertz;
  /// From a head's arrival to the first cycle in which it can be granted.
  std::uint32_t route_cycles = 10;
  Switching switching = Switching::kCutThrough;
  Arbitration arbitration = Arbitration::kRoundRobin;
  std::uint32_t local_ports = 1;
  /// Bytes that a local port moves per cycle.
  std::uint32_t local_width = 16;
  std::uint32_t local_buffer = 16 * kKibibyte;
};

}  // namespace apevp
