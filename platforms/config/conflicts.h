// The rules that join two keys.
#pragma once

#include <optional>
#include <string>

#include "platforms/config/platform.h"

namespace apevp::config {

struct Conflict {
  std::string key;
  std::string other_key;
  /// Names both keys.
  std::string cause;
};

/// The first combination of values, each legal alone, that the models cannot run.
std::optional<Conflict> find_conflict(const Platform& platform);
/// The first setting that the router's RTL lacks, whether or not any node has that RTL.
std::optional<Conflict> rtl_router_conflict(const Platform& platform);
/// By the routes, in all virtual lanes.
std::uint32_t channels_needed(const Platform& platform);

}  // namespace apevp::config
