#pragma once

#include <unordered_map>

#include "models/base/register_file.h"
#include "models/memory/ram.h"
#include "platforms/cluster/host.h"

namespace apevp::rv32 {

/// The `board` device of the register description.
class Services {
 public:
  /// `name` is the source in the log.
  Services(const char* name, const Ram& ram, HostReport& report, Windows& windows);

  bool access(std::uint64_t offset, const BusAccess& access) {
    return access_registers(registers_, offset, access);
  }
  /// Warns if it does not.
  bool admits_dma(const BusAccess& access) const;
  /// The string at an address of RAM, cut short if it is very long. Empty anywhere else.
  std::string string_at(std::uint64_t address) const;

 private:
  struct Mapping {
    std::uint32_t count = 0;
    bool writable = false;
  };

  void map(std::uint64_t address, bool adds);

  Logger driver_log_;
  Logger memory_log_;
  const Ram& ram_;
  RegisterFile registers_;
  /// By page. A page stays writable until its last mapping has gone.
  std::unordered_map<std::uint64_t, Mapping> mappings_;
  bool mapping_used_ = false;
};

}  // namespace apevp::rv32
