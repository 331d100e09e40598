#pragma once

#include <cstdint>

#include "models/base/time.h"

namespace apevp {

enum class Switching : std::uint8_t { kCutThrough, kStoreAndForward };
enum class Arbitration : std::uint8_t { kRoundRobin, kFixedPriority };

/// Which way a packet goes when it is half way round a ring from its destination.
enum class Ties : std::uint8_t { kProgrammed, kRandom };
enum class Injection : std::uint8_t { kWhole, kCutThrough };

struct RouterParams {
  Hertz clock = 250 * kMegahertz;
  /// From a head's arrival to the first cycle in which it can be granted.
  std::uint32_t route_cycles = 10;
  Switching switching = Switching::kCutThrough;
  Arbitration arbitration = Arbitration::kRoundRobin;
  Ties ties = Ties::kProgrammed;
  /// Of random ties.
  std::uint64_t seed = 1;
  Injection injection = Injection::kWhole;
  /// The pipeline from a local port into the router's buffer.
  std::uint32_t injection_cycles = 0;
  std::uint32_t local_ports = 1;
  /// Bytes that a local port moves per cycle.
  std::uint32_t local_width = 16;
  std::uint32_t local_buffer = 16 * kKibibyte;
};

}  // namespace apevp
