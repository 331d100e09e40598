#pragma once

#include "models/base/register_file.h"
#include "models/cpu/core.h"
#include "models/memory/ram.h"
#include "models/ni/firmware_core.h"
#include "models/ni/ni_params.h"

namespace apevp {

/// An RV32 core inside the NIC, with a memory of its own. The driver loads it through the BAR.
/// A waiting miss is its external interrupt, and takes as long as its instructions do.
class FirmwareProcessor : public sc_core::sc_module, public FirmwareCore {
 public:
  /// If set, says where the core is, as " in FUNCTION".
  std::function<std::string(const rv32::Hart& hart)> locate;

  FirmwareProcessor(const sc_core::sc_module_name& name, const NiParams& params);

  rv32::Core& core() { return core_; }

  void serve_miss(FirmwareBus& bus) override;
  void attach(FirmwareBus& bus, RegisterFile& nic) override;
  bool access_memory(std::uint64_t offset, const BusAccess& access) override;
  bool has_failed() const override { return !failure_.empty(); }
  Report finish(Counters& counters) override;

 private:
  bool serve_core(BusAccess& access);
  void control(bool run, std::uint32_t entry);
  void print(char letter);
  void fail(const std::string& how);
  std::string place() const { return locate ? locate(core_.hart()) : ""; }

  Logger log_{Component::kNi, name()};
  Logger console_{Component::kFirmware, name()};
  rv32::Core core_;
  Ram memory_;
  DeviceSocket socket_;
  /// Decodes all of the core's accesses, and serves those to the `service` block.
  RegisterFile registers_;
  FirmwareBus* bus_ = nullptr;
  bool started_ = false;
  bool ready_ = false;
  std::string failure_;
  std::string line_;
};

}  // namespace apevp
