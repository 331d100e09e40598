#pragma once

#include <array>
#include <cstdint>

#include "models/base/register_spec.h"
#include "models/bus/bus_params.h"

namespace apevp {

/// A dword of configuration space, for messages.
struct PciRegister {
  std::uint32_t offset;
  const char* name;
  bool read_only;
  FieldList fields{};
};

/// The configuration space of a function with one 64-bit BAR, MSI-X and, on PCIe, the PCI Express
/// capability.
class PciConfig {
 public:
  struct Identity {
    std::uint16_t vendor;
    std::uint16_t device;
    std::uint32_t bar_size;
    std::uint32_t vectors;
    std::uint32_t msix_table;
    std::uint32_t msix_pending;
  };

  PciConfig(const Identity& identity, const BusParams& bus);

  /// Whether an access is of 1, 2 or 4 aligned bytes within the 4 KiB.
  static bool takes(std::uint64_t offset, std::uint32_t bytes);
  /// Null where the function has nothing, which reads as 0 and ignores writes.
  const PciRegister* register_at(std::uint64_t offset) const;

  /// Both return false for an access that it does not take.
  bool read(std::uint64_t offset, std::uint32_t bytes, std::uint32_t& value) const;
  bool write(std::uint64_t offset, std::uint32_t bytes, std::uint32_t value);

  /// Empty until memory decoding is enabled.
  Window bar() const;
  bool bus_master() const;
  bool msix_enabled() const;
  bool msix_masked() const;
  /// The bus's limits, lowered to what software has set in Device Control.
  DmaLimits dma_limits() const;

 private:
  void define(std::uint32_t offset, std::uint32_t value, std::uint32_t writable = 0);
  std::uint32_t dword(std::uint32_t offset) const { return values_[offset / 4]; }

  std::uint32_t bar_size_;
  bool express_;
  DmaLimits bus_limits_;
  std::array<std::uint32_t, 64> values_{};
  std::array<std::uint32_t, 64> writable_{};
};

}  // namespace apevp
