#pragma once

#include "models/base/random.h"
#include "rtl/cosim/router/bench_setup.h"

namespace apevp::cosim::router {

/// As Bench::random_stimulus.
Stimulus draw_stimulus(const BenchPlatform& platform, Random& random, std::uint64_t packets,
                       bool cycle_exact);

}  // namespace apevp::cosim::router
