// docs/reference/platforms.md describes what is read and what is refused.
#pragma once

#include <string>
#include <vector>

#include "platforms/config/document.h"
#include "platforms/config/input_error.h"
#include "platforms/config/platform.h"

namespace apevp {

/// `overrides` are the KEY=VALUE texts of --set, and the last one for a key wins. Throws
/// InputError.
Platform load_platform(const std::string& preset_or_path,
                       const std::vector<std::string>& overrides);

namespace config {

/// A key or a section with its value, and where that was written.
struct Override {
  Node entry;
  Source source;
};

/// From the KEY=VALUE of --set. Throws InputError.
Override parse_override(const std::string& text);

}  // namespace config

/// The same for a name that was written in a file of `folder`.
Platform load_platform_in(const std::string& folder, const std::string& preset_or_path,
                          const std::vector<config::Override>& overrides);

/// In alphabetical order.
std::vector<std::string> preset_names();

}  // namespace apevp
