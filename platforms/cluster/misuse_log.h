#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "models/monitor/misuse.h"

namespace apevp {

enum class MisusePolicy : std::uint8_t { kWarn, kFail, kOff };
inline constexpr std::array<std::string_view, 3> kMisusePolicyNames{"warn", "fail", "off"};

/// One mistake of one node's software: its first occurrence, and how many there were.
struct MisuseFinding {
  std::uint32_t node;
  Misuse first;
  std::uint64_t count = 1;

  /// One line, with no newline.
  std::string text() const;
};

/// Runs inside the simulation at every occurrence, repeats included. It may pause the simulation.
using MisuseCallback = std::function<void(const MisuseFinding& occurrence)>;

/// Gathers what the checkers of all nodes find, folds the repeats, and tells the user.
class MisuseLog {
 public:
  MisuseLog(MisusePolicy policy, MisuseCallback callback)
      : policy_(policy), callback_(std::move(callback)) {}

  void add(std::uint32_t node, const Misuse& misuse);
  /// Says how much has not been shown, if anything.
  void summarise() const;

  std::uint64_t occurrences() const { return occurrences_; }
  /// Collective. Those of all ranks, by time and then by node. Under kFail, only the first.
  std::vector<MisuseFinding> gather_findings() const;

 private:
  /// The kind, the code, and the subject without its numbers.
  using Key = std::tuple<MisuseKind, std::uint64_t, std::uint64_t, std::string>;

  void keep(const MisuseFinding& occurrence);

  MisusePolicy policy_;
  MisuseCallback callback_;
  std::uint64_t occurrences_ = 0;
  std::uint64_t shown_ = 0;
  std::vector<MisuseFinding> findings_;
  /// For each node that has made a mistake, its place in `findings_`.
  std::map<Key, std::map<std::uint32_t, std::size_t>> known_;
};

}  // namespace apevp
