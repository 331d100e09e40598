// docs/reference/platforms.md describes what is read and what is refused.
#pragma once

#include <string>
#include <vector>

#include "platforms/config/input_error.h"
#include "platforms/config/platform.h"

namespace apevp {

/// `overrides` are the KEY=VALUE texts of --set, and the last one for a key wins. Throws
/// InputError.
Platform load_platform(const std::string& preset_or_path,
                       const std::vector<std::string>& overrides);

/// In alphabetical order.
std::vector<std::string> preset_names();

}  // namespace apevp
