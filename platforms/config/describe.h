// A platform, and the keys themselves, in forms for people and for programs.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "platforms/config/platform.h"

namespace apevp {

/// Every key that applies, nested. As a platform file it loads to the same platform.
nlohmann::ordered_json to_json(const Platform& platform);
/// The same keys, dotted, each with its value as `--set` takes it.
std::vector<std::pair<std::string, std::string>> settings_of(const Platform& platform);

/// The text of docs/reference/platform-keys.md.
std::string keys_manual();
/// The same facts for a terminal of 80 columns.
std::string keys_help();

}  // namespace apevp
