#include "platforms/cluster/findings.h"

#include <fmt/core.h>

namespace apevp {
namespace {

constexpr std::size_t kMostLines = 64;
constexpr std::size_t kMostRanges = 16;

std::string name_nodes(const std::vector<std::uint32_t>& nodes) {
  std::string text = nodes.size() == 1 ? "node" : "nodes";
  for (std::size_t first = 0, ranges = 0; first < nodes.size(); ++ranges) {
    if (ranges == kMostRanges) return text + fmt::format(" and {} more", nodes.size() - first);
    std::size_t last = first;
    while (last + 1 < nodes.size() && nodes[last + 1] == nodes[last] + 1) ++last;
    text += fmt::format("{} {}", first == 0 ? "" : ",", nodes[first]);
    if (last != first) text += fmt::format("-{}", nodes[last]);
    first = last + 1;
  }
  return text;
}

}  // namespace

void Findings::add(std::uint32_t node, const std::string& text) {
  const auto [entry, fresh] = nodes_.try_emplace(text);
  if (fresh) order_.emplace_back(entry);
  if (fresh || entry->second.back() != node) entry->second.push_back(node);
}

std::string Findings::lines() const {
  std::string text;
  for (std::size_t index = 0; index < order_.size(); ++index) {
    if (index == kMostLines) return text + fmt::format("\nand {} more", order_.size() - index);
    text += fmt::format("\n{}: {}", name_nodes(order_[index]->second), order_[index]->first);
  }
  return text;
}

}  // namespace apevp
