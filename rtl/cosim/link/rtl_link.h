#pragma once

#include <memory>

#include "models/link/link_block.h"
#include "models/link/link_params.h"
#include "rtl/cosim/session.h"

namespace apevp::cosim {

/// A link controller in RTL, which powers on when the simulation starts. Throws Refusal.
std::unique_ptr<LinkBlock> make_rtl_link(Session& session, const char* name, std::uint32_t node,
                                         const LinkParams& params);

}  // namespace apevp::cosim
