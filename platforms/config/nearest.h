#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace apevp {

/// The valid name that was most likely meant, however far off it is. Letter case is ignored, the
/// earlier name wins a tie, and the result is empty only if `valid` is.
std::string nearest_name(std::string_view typed, const std::vector<std::string>& valid);

}  // namespace apevp
