#pragma once

#include "models/ni/nic_module.h"
#include "platforms/config/platform.h"

namespace apevp {

/// The NIC of a platform, with the firmware that the platform chooses.
std::unique_ptr<NicModule> make_nic(const char* name, const Platform& platform,
                                    const SwitchParams& fabric, const BlockFactories& blocks,
                                    const DataPathFactory& data_path);

}  // namespace apevp
