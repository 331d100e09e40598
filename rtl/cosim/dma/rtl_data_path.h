#pragma once

#include "models/ni/data_path.h"
#include "rtl/cosim/testbed.h"

namespace apevp::cosim {

/// The DMA data path in RTL. Throws Refusal.
std::unique_ptr<DataPath> make_rtl_data_path(Testbed& testbed, std::uint32_t node,
                                             const DataPathParams& params, BurstPort& memory);

}  // namespace apevp::cosim
