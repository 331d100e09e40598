#pragma once

#include "ape/firmware.h"
#include "models/ni/firmware_core.h"
#include "models/ni/ni_params.h"

namespace apevp {

/// Firmware compiled for this machine. It runs in no time, at the end of a fixed delay.
class NativeFirmware : public FirmwareCore {
 public:
  explicit NativeFirmware(const NiParams& params)
      : clock_(Clock::of(params.clock)), miss_time_(params.miss_time) {}

  void serve_miss(FirmwareBus& bus) final;
  Report finish(Counters& counters) override;

 private:
  /// The bundled firmware, unless it is overridden.
  virtual void call(const ape_firmware_io& io) { ape_firmware_serve_miss(&io); }
  void run();
  void write(std::uint32_t offset, std::uint32_t value);

  Clock clock_;
  Time miss_time_;
  FirmwareBus* bus_ = nullptr;
  bool answered_ = true;
};

}  // namespace apevp
