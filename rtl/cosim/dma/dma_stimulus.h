#pragma once

#include "models/base/random.h"
#include "models/ni/data_path.h"
#include "rtl/cosim/stimulus.h"

namespace apevp::cosim::dma {

/// Steps for a DmaWorld. With `cycle_exact` there are no stalls and no limits.
Stimulus random_stimulus(const DataPathParams& params, Random& random, std::uint64_t packets,
                         bool cycle_exact);

}  // namespace apevp::cosim::dma
