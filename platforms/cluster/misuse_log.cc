#include "platforms/cluster/misuse_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "platforms/cluster/gather.h"

namespace apevp {
namespace {

// All nodes run one program, so a mistake on each of many would bury the next one.
constexpr std::size_t kNodesShown = 4;
constexpr std::size_t kMostShown = 50;
constexpr std::size_t kMostKept = 10'000;

std::string without_numbers(const std::string& subject) {
  std::string text;
  bool indexing = false;
  for (const char letter : subject.substr(0, subject.find("0x"))) {
    indexing = letter == '[' || (indexing && letter != ']');
    if (!indexing) text += letter;
  }
  return text;
}

bool comes_before(const MisuseFinding& one, const MisuseFinding& other) {
  return std::tie(one.first.time, one.node) < std::tie(other.first.time, other.node);
}

}  // namespace

std::string MisuseFinding::text() const {
  return fmt::format("{}: node{}: misuse in {}: {} [{}]", format_time(first.time), node,
                     first.place.source().text(), first.message, name_of(first.kind));
}

void MisuseLog::add(std::uint32_t node, const Misuse& misuse) {
  const MisuseFinding occurrence{node, misuse};
  // A run that is stopped goes on for a moment, and nodes take no fixed turns within an instant.
  if (policy_ == MisusePolicy::kFail && occurrences_ != 0) {
    if (comes_before(occurrence, findings_[0])) findings_[0] = occurrence;
    return;
  }
  ++occurrences_;
  keep(occurrence);
  if (callback_) callback_(occurrence);
}

void MisuseLog::keep(const MisuseFinding& occurrence) {
  const Misuse& misuse = occurrence.first;
  auto& nodes =
      known_[{misuse.kind, misuse.place.pc, misuse.place.caller, without_numbers(misuse.subject)}];
  if (const auto found = nodes.find(occurrence.node); found != nodes.end()) {
    ++findings_[found->second].count;
    return;
  }
  if (findings_.size() == kMostKept) return;
  nodes[occurrence.node] = findings_.size();
  findings_.push_back(occurrence);
  if (policy_ == MisusePolicy::kWarn && nodes.size() <= kNodesShown && shown_ < kMostShown) {
    ++shown_;
    std::cerr << occurrence.text() + '\n';
  }
}

std::vector<MisuseFinding> MisuseLog::gather_findings() const {
  std::vector<MisuseFinding> all = findings_;
  gather(all);
  std::stable_sort(all.begin(), all.end(), comes_before);
  all.resize(std::min(all.size(), policy_ == MisusePolicy::kFail ? 1 : kMostKept));
  return all;
}

void MisuseLog::summarise() const {
  if (policy_ != MisusePolicy::kWarn || shown_ == occurrences_) return;
  std::cerr << fmt::format("apevp: {} of {} misuses were shown; --json counts each on each node\n",
                           shown_, occurrences_);
}

}  // namespace apevp
