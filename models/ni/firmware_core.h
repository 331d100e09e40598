#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "models/base/counters.h"

namespace apevp {

struct BusAccess;
class RegisterFile;

/// The `firmware` device of the register description, as the NIC's core sees it.
class FirmwareBus {
 public:
  virtual std::uint32_t read(std::uint32_t offset) = 0;
  /// For a debugger: it never warns, and is empty where there is nothing to read.
  virtual std::optional<std::uint32_t> peek(std::uint32_t offset) = 0;
  virtual void write(std::uint32_t offset, std::uint32_t value) = 0;

 protected:
  ~FirmwareBus() = default;
};

/// Whatever runs the NIC's firmware. Only a core that the driver loads needs more than
/// `serve_miss`.
class FirmwareCore {
 public:
  struct Report {
    bool failed = false;
    /// How it failed, or why it does not answer. Empty if all is well.
    std::string trouble;
  };

  virtual ~FirmwareCore() = default;
  /// A miss waits in the `miss` registers. The core answers it later, never within this call.
  virtual void serve_miss(FirmwareBus& bus) = 0;

  /// Called once, for it to serve the `processor` block of `nic`.
  virtual void attach(FirmwareBus& /*bus*/, RegisterFile& /*nic*/) {}
  /// At an offset of the `processor_memory` window.
  virtual bool access_memory(std::uint64_t /*offset*/, const BusAccess& /*access*/) {
    return false;
  }
  virtual bool has_failed() const { return false; }
  /// Called once, as the run ends.
  virtual Report finish(Counters& /*counters*/) { return {}; }
};

}  // namespace apevp
