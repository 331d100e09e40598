#pragma once

#include <csetjmp>

#include "platforms/cluster/native_firmware.h"
#include "platforms/native/guard.h"
#include "platforms/native/program.h"

namespace apevp {

/// A user's firmware, compiled for this machine. Each node has its own copy, and a crash or an
/// endless loop in it fails the run without harm to the simulator.
class GuardedFirmware final : public NativeFirmware, private guard::Suspect {
 public:
  static constexpr const char* kEntryName = "ape_firmware_serve_miss";

  /// Throws InputError.
  GuardedFirmware(const NiParams& params, const NativeProgram& program)
      : NativeFirmware(params), program_(program), copy_(program.load()) {}

  bool has_failed() const override { return !failure_.empty(); }
  Report finish(Counters& counters) override;

 private:
  void call(const ape_firmware_io& io) override;
  void crashed(int signal, const std::vector<void*>& frames) override;
  void hung(const std::vector<void*>& frames) override;

  const NativeProgram& program_;
  NativeProgram::Copy copy_;
  sigjmp_buf escape_{};
  std::string failure_;
};

}  // namespace apevp
