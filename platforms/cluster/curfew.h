#pragma once

#include "platforms/cluster/board.h"

namespace apevp {

/// Ends a run that is over though a core still runs: every host has ended, a host or a firmware has
/// taken a fatal trap, or a host is still busy well after another has failed. It looks only now and
/// then, which lets other nodes reach the same fate.
class Curfew {
 public:
  explicit Curfew(const std::vector<std::unique_ptr<Board>>& boards);

 private:
  void check();

  const std::vector<std::unique_ptr<Board>>& boards_;
  Ticker ticker_{Phase::kLaunch, Callback::to<&Curfew::check>(this)};
};

}  // namespace apevp
