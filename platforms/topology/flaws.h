// The shapes that cannot be built, or are too large.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platforms/topology/params.h"

namespace apevp::topology {

/// Of any shape but a torus or a mesh, which the address bits limit.
inline constexpr std::uint32_t kMostNodesLog2 = 20;
inline constexpr std::uint32_t kMostNodes = 1U << kMostNodesLog2;
inline constexpr std::uint32_t kMostPortsInAll = 1U << 25;

struct Flaw {
  /// The keys that bring it about, besides `topology.kind`.
  std::vector<std::string> keys;
  std::string cause;
};

/// Each value is in its own key's range, and a cable list has been checked as it was read.
std::optional<Flaw> find_flaw(const TopologyParams& params, const RoutePolicy& policy);

}  // namespace apevp::topology
