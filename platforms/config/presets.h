// The files of platforms/presets. scripts/cmake/EmbedPresets.cmake generates the definition.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace apevp::config {

/// Lists every key, and is the base of a file that names none.
inline constexpr const char* kDefaultPreset = "apenet-plus";

/// YAML text by name.
using Presets = std::map<std::string, std::string_view>;
const Presets& presets();

}  // namespace apevp::config
