#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace apevp {

/// $APEVP_CACHE, or else apevp in the user's cache folder. Throws InputError.
std::filesystem::path cache_folder();

/// Loads the shared library that `recipe` fully describes. If the cache lacks it, or has a damaged
/// copy, `build` makes one and returns its path. Processes that want the same one take turns.
/// With `global`, its symbols serve the libraries loaded later. Throws InputError.
void* load_cached(const std::string& name, const std::string& recipe, bool global,
                  const std::function<std::filesystem::path()>& build);

}  // namespace apevp
