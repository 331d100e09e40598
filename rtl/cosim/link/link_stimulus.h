#pragma once

#include "models/base/random.h"
#include "models/link/link_params.h"
#include "rtl/cosim/stimulus.h"

namespace apevp::cosim {

/// Episodes of several kinds in turn. With `cycle_exact` they have no fault and no hiccup.
Stimulus random_link_stimulus(const LinkParams& params, Random& random, std::uint64_t packets,
                              bool cycle_exact);

}  // namespace apevp::cosim
