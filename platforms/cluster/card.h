#pragma once

#include "models/ni/nic_module.h"
#include "platforms/config/platform.h"

namespace apevp {

/// The bundled firmware if the platform's is native, and otherwise a core for the driver to load.
std::unique_ptr<FirmwareCore> make_firmware(const Platform& platform);

std::unique_ptr<NicModule> make_nic(const char* name, const Platform& platform,
                                    const SwitchParams& fabric, const BlockFactories& blocks,
                                    const DataPathFactory& data_path,
                                    std::unique_ptr<FirmwareCore> firmware);

}  // namespace apevp
