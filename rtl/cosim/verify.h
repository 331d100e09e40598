#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "rtl/cosim/bench.h"
#include "rtl/cosim/testbed.h"

namespace apevp::cosim {

struct Verdict {
  std::uint64_t packets = 0;
  std::map<std::string, std::uint64_t> bins;
};

/// Runs each episode on the RTL and on its model, side by side, until the first mismatch, which the
/// testbed then holds. It elaborates, so a process can call it once.
Verdict verify(const Bench& bench, Instance& rtl, Stimulus stimulus, std::uint64_t seed,
               bool cycle_exact);

}  // namespace apevp::cosim
