#include "platforms/cluster/findings.h"

#include <fmt/core.h>

namespace apevp {
namespace {

constexpr std::size_t kMostLines = 64;
constexpr std::size_t kMostRanges = 16;

std::string name_nodes(bool switches, const std::vector<std::uint32_t>& nodes) {
  std::string text = switches ? "switch" : "node";
  if (nodes.size() > 1) text += switches ? "es" : "s";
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

void Findings::add(std::uint32_t node, const std::string& text) { insert(false, node, text); }

void Findings::add_switch(std::uint32_t id, const std::string& text) { insert(true, id, text); }

void Findings::insert(bool is_switch, std::uint32_t id, const std::string& text) {
  const auto [entry, fresh] = nodes_.try_emplace({is_switch, text});
  if (fresh) order_.emplace_back(entry);
  if (fresh || entry->second.back() != id) entry->second.push_back(id);
}

std::string Findings::lines() const {
  std::string text;
  for (std::size_t index = 0; index < order_.size(); ++index) {
    if (index == kMostLines) return text + fmt::format("\nand {} more", order_.size() - index);
    const auto& [finding, nodes] = *order_[index];
    text += fmt::format("\n{}: {}", name_nodes(finding.first, nodes), finding.second);
  }
  return text;
}

}  // namespace apevp
