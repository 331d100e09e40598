// docs/reference/platforms.md describes what is read and what is refused.
#pragma once

#include <memory>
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

class Settings;

/// A preset or a file with its bases, read once to be overridden many times.
class BasePlatform {
 public:
  /// A relative path starts in `folder`. Both throw InputError.
  BasePlatform(const std::string& preset_or_path, const std::string& folder);
  Platform with(const std::vector<Override>& overrides) const;

 private:
  std::shared_ptr<const Settings> settings_;
};

}  // namespace config

/// In alphabetical order.
std::vector<std::string> preset_names();

}  // namespace apevp
