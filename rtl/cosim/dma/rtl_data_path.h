#pragma once

#include "models/ni/data_path.h"
#include "rtl/cosim/session.h"

namespace apevp::cosim {

/// The DMA data path in RTL. Throws Refusal.
std::unique_ptr<DataPath> make_rtl_data_path(Session& session, std::uint32_t node,
                                             const DataPathParams& params, BurstPort& memory);

}  // namespace apevp::cosim
