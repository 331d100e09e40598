#pragma once

#include <string>

#include "platforms/check/dependencies.h"

namespace apevp::check {

/// Graphviz draws nothing of use from more, and the text would run to hundreds of megabytes.
inline constexpr std::uint64_t kMostDrawnCables = 1'000'000;

/// The routers and cables in the DOT language, with the cables of `cycle` as red arrows.
std::string to_graphviz(const NetworkShape& shape, const std::vector<Channel>& cycle);

}  // namespace apevp::check
