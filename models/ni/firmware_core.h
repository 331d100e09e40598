#pragma once

#include <cstdint>

namespace apevp {

/// The `firmware` device of the register description, as the NIC's core sees it.
class FirmwareBus {
 public:
  virtual std::uint32_t read(std::uint32_t offset) = 0;
  virtual void write(std::uint32_t offset, std::uint32_t value) = 0;

 protected:
  ~FirmwareBus() = default;
};

/// Whatever runs the NIC's firmware.
class FirmwareCore {
 public:
  virtual ~FirmwareCore() = default;
  /// A miss waits in the `miss` registers. The core answers it later, never within this call.
  virtual void serve_miss(FirmwareBus& bus) = 0;
};

}  // namespace apevp
