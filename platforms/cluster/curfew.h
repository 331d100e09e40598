#pragma once

#include "platforms/cluster/board.h"

namespace apevp {

/// What the software of all nodes is doing, as far as it decides whether a run goes on.
struct Census {
  /// Collective.
  static Census take(const std::vector<std::unique_ptr<Board>>& boards);

  bool all_ended = true;
  bool any_fatal = false;
  bool any_busy = false;
  bool any_spinning = false;
  Time first_failure = kNever;
};

/// Ends a run that is over though a core still runs: every host has ended, a host or a firmware has
/// taken a fatal trap, or a host is still busy well after another has failed. It looks only now and
/// then, which lets other nodes reach the same fate.
class Curfew {
 public:
  /// Only an RV32 core can outstay its run.
  explicit Curfew(const Platform& platform);

  /// Or kNever.
  Time next_look() const { return next_look_; }
  /// Call it at that time.
  bool has_come(const Census& census);

 private:
  Time next_look_;
};

}  // namespace apevp
