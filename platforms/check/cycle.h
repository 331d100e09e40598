#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace apevp::check {

using Edge = std::pair<std::uint32_t, std::uint32_t>;

/// A shortest cycle through the lowest vertex that is on any, from that vertex. Empty if there is
/// none.
std::vector<std::uint32_t> find_cycle(std::vector<Edge> edges);

}  // namespace apevp::check
