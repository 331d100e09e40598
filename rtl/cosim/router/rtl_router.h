#pragma once

#include <memory>

#include "models/link/link_params.h"
#include "models/router/router_block.h"
#include "models/router/router_params.h"
#include "rtl/cosim/testbed.h"

namespace apevp::cosim {

/// A router in RTL, which powers on when the simulation starts. Throws Refusal.
std::unique_ptr<RouterBlock> make_rtl_router(Testbed& testbed, const char* name, std::uint32_t node,
                                             const RouterParams& params, std::uint32_t link_ports,
                                             const LinkParams& link);

}  // namespace apevp::cosim
