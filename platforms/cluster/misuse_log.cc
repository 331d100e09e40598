#include "platforms/cluster/misuse_log.h"

#include <fmt/core.h>

#include <iostream>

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

}  // namespace

std::string MisuseFinding::text() const {
  return fmt::format("{}: node{}: misuse in {}: {} [{}]", format_time(first.time), node,
                     first.place.source().text(), first.message, name_of(first.kind));
}

void MisuseLog::add(std::uint32_t node, const Misuse& misuse) {
  // A pause lets the present instant finish.
  if (policy_ == MisusePolicy::kFail && occurrences_ != 0) return;
  ++occurrences_;
  const MisuseFinding occurrence{node, misuse};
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

void MisuseLog::summarise() const {
  if (policy_ != MisusePolicy::kWarn || shown_ == occurrences_) return;
  std::cerr << fmt::format("apevp: {} of {} misuses were shown; --json counts each on each node\n",
                           shown_, occurrences_);
}

}  // namespace apevp
