#pragma once

#include <vector>

#include "models/ni/ni_context.h"

namespace apevp {

/// The MSI-X table and its pending bits.
class Msix {
 public:
  Msix(NiContext& context, std::uint32_t vectors) : context_(context), entries_(vectors) {}

  /// The two bits of the capability's control register.
  void configure(bool enabled, bool all_masked);
  void raise(std::uint32_t vector);

  /// Offsets are of the BAR. Both return false unless the access is of 4 or 8 aligned bytes.
  bool read(std::uint64_t offset, std::uint32_t bytes, std::uint64_t& value) const;
  bool write(std::uint64_t offset, std::uint32_t bytes, std::uint64_t value);

  std::uint64_t sent() const { return sent_; }

  /// If set, it is asked about each message. One that it picks is counted, and never arrives.
  std::function<bool(std::uint32_t vector)> loses;

 private:
  enum Dword : std::uint8_t { kAddressLow, kAddressHigh, kData, kControl, kDwords };
  struct Entry {
    std::array<std::uint32_t, kDwords> dwords{0, 0, 0, 1};
    bool pending = false;
  };

  bool in_table(std::uint64_t offset, std::uint32_t bytes) const;
  void send_if_unmasked(Entry& entry);

  NiContext& context_;
  std::vector<Entry> entries_;
  bool enabled_ = true;
  bool all_masked_ = false;
  std::uint64_t sent_ = 0;
};

}  // namespace apevp
