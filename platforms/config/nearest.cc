#include "platforms/config/nearest.h"

#include <algorithm>
#include <limits>

#include "platforms/config/text.h"

namespace apevp {
namespace {

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string nearest_name(std::string_view typed, const std::vector<std::string>& valid) {
  constexpr std::size_t kLongestCompared = 100;
  constexpr std::size_t kShortestPart = 3;
  const std::string wanted = config::lowercase(typed.substr(0, kLongestCompared));
  std::string nearest;
  std::pair best{std::numeric_limits<std::size_t>::max(), std::size_t{0}};
  for (const std::string& name : valid) {
    const std::string candidate = config::lowercase(name);
    const std::size_t distance = edit_distance(wanted, candidate);
    // Part of a name, like "rate" for "lane_rate", ranks between one slip of the finger and two.
    const bool part = wanted.size() >= kShortestPart && candidate.find(wanted) != std::string::npos;
    const std::pair rank{part ? std::min<std::size_t>(2 * distance, 3) : 2 * distance, distance};
    if (rank >= best) continue;
    best = rank;
    nearest = name;
  }
  return nearest;
}

}  // namespace apevp
