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

}  // namespace apevp::config
