#include "rtl/cosim/line_coverage.h"

#include <fstream>
#include <tuple>

namespace apevp::cosim {
namespace {

// A point is `C '...' COUNT`, with \1 before each key and \2 before its value.
std::string value_of(const std::string& point, const std::string& key) {
  const std::size_t found = point.find('\1' + key + '\2');
  if (found == std::string::npos) return "";
  const std::size_t start = found + key.size() + 2;
  return point.substr(start, point.find_first_of("\1'", start) - start);
}

}  // namespace

LineCoverage line_coverage(const Instance& instance, const std::filesystem::path& scratch) {
  instance.model().write_coverage(scratch);
  std::map<std::tuple<std::string, int, std::string>, bool> hit;
  std::ifstream file(scratch);
  for (std::string point; std::getline(file, point);) {
    if (point.rfind("C '", 0) != 0) continue;
    const bool counted = point.substr(point.rfind(' ') + 1) != "0";
    hit[{value_of(point, "f"), std::stoi(value_of(point, "l")),
         value_of(point, "n") + value_of(point, "o")}] |= counted;
  }
  LineCoverage coverage{hit.size(), {}};
  for (const auto& [place, counted] : hit) {
    if (counted) continue;
    coverage.missed.push_back(instance.library().restore_paths(
        fmt::format("{}:{}", std::get<0>(place), std::get<1>(place))));
  }
  return coverage;
}

}  // namespace apevp::cosim
