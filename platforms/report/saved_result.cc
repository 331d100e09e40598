#include "platforms/report/saved_result.h"

#include <fmt/core.h>

#include <algorithm>

#include "platforms/config/input_error.h"
#include "platforms/config/text.h"

namespace apevp::report {
namespace {

constexpr int kNewestFormat = 1;
constexpr std::size_t kMostValues = 10'000'000;

/// It also applies the limits, before the parser spends time and memory.
std::string without_blanks(std::string_view text) {
  std::string packed;
  std::ptrdiff_t depth = 0;
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (!in_string && (letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t'))
      continue;
    packed += letter;
    if (letter == '"') in_string = !in_string;
    if (in_string && letter == '\\' && at + 1 < text.size()) packed += text[++at];
    if (in_string) continue;
    const bool opens = letter == '[' || letter == '{';
    if (letter == ']' || letter == '}') --depth;
    if (opens && ++depth > static_cast<std::ptrdiff_t>(kDeepestResult)) {
      throw InputError(fmt::format("it is nested more than {} deep", kDeepestResult));
    }
    if ((opens || letter == ',') && ++values > kMostValues) {
      throw InputError(fmt::format("it has more than {} values", kMostValues));
    }
  }
  return packed;
}

nlohmann::json parse_json(std::string_view text) {
  if (config::trim(text).empty()) throw InputError("it is empty");
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    constexpr std::size_t kLongest = 200;
    const std::string cause = error.what();
    throw InputError("it is not the JSON that --json writes: " +
                     config::printable(cause.substr(cause.find("] ") + 2, kLongest)));
  }
}

void check_shape(const nlohmann::json& document) {
  const auto require = [&](const char* field, bool (nlohmann::json::*is_right)() const noexcept,
                           const char* kind) {
    if (document.is_object() && document.contains(field) && (document[field].*is_right)()) return;
    throw InputError(fmt::format("it is no result of apevp: '{}' is not there as {}", field, kind));
  };
  require("format", &nlohmann::json::is_number_integer, "a number");
  if (document["format"] != kNewestFormat) {
    throw InputError(fmt::format("it has format {}, and this program reads format {}",
                                 document["format"].dump(), kNewestFormat));
  }
  require("command", &nlohmann::json::is_string, "text");
  require("results", &nlohmann::json::is_array, "a list");
  const nlohmann::json& rows = document["results"];
  const auto odd =
      std::find_if(rows.begin(), rows.end(), [](const auto& row) { return !row.is_object(); });
  if (odd == rows.end()) return;
  throw InputError(fmt::format("row {} of 'results' is not a map", odd - rows.begin() + 1));
}

}  // namespace

SavedResult parse_result(const std::string& name, const std::string& text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string_view body = text;
  if (body.substr(0, kByteOrderMark.size()) == kByteOrderMark) {
    body.remove_prefix(kByteOrderMark.size());
  }
  try {
    // The parser would take one for the end of the text, and the page would get the rest.
    if (body.find('\0') != std::string_view::npos) throw InputError("it is not text");
    SavedResult result{name, without_blanks(body)};
    nlohmann::json document = parse_json(body);
    check_shape(document);
    result.platform = std::move(document["platform"]);
    result.options = std::move(document["options"]);
    return result;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", config::printable(name), error.what()));
  }
}

}  // namespace apevp::report
