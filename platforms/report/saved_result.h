#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace apevp::report {

/// Of all the results of one page together.
inline constexpr std::size_t kLargestResults = std::size_t{128} << 20;
inline constexpr std::size_t kDeepestResult = 32;

/// A file that `--json` has written, in this release or an earlier one.
struct SavedResult {
  std::string name;
  /// The document with no blanks, and its fields still in their order.
  std::string text;
  /// Null if the document lacks them.
  nlohmann::json platform{};
  nlohmann::json options{};
};

/// Any field but `format`, `command` and `results` may be missing. Throws an InputError that names
/// the file and the cause.
SavedResult parse_result(const std::string& name, const std::string& text);

}  // namespace apevp::report
