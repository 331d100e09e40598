// The HTML page. It holds the results as data, and the scripts of the `page` folder draw them.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "platforms/report/saved_result.h"

namespace apevp::report {

/// `assets` is where the `page` folder is installed. Throws InputError if it or Chart.js is
/// missing.
std::string make_page(const std::string& title, const std::vector<SavedResult>& results,
                      const std::filesystem::path& assets);

}  // namespace apevp::report
