#include "platforms/cluster/card.h"

#include "models/ni/firmware_processor.h"
#include "platforms/cluster/native_firmware.h"

namespace apevp {

std::unique_ptr<FirmwareCore> make_firmware(const Platform& platform) {
  if (platform.firmware.kind == FirmwareChoice::Kind::kNative) {
    return std::make_unique<NativeFirmware>(platform.nic);
  }
  return std::make_unique<FirmwareProcessor>("firmware", platform.nic);
}

std::unique_ptr<NicModule> make_nic(const char* name, const Platform& platform,
                                    const SwitchParams& fabric, const BlockFactories& blocks,
                                    const DataPathFactory& data_path,
                                    std::unique_ptr<FirmwareCore> firmware) {
  return std::make_unique<NicModule>(name, NicParams{platform.nic, fabric, platform.bus}, blocks,
                                     std::move(firmware), data_path);
}

}  // namespace apevp
