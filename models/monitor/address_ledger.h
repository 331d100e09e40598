#pragma once

#include <map>
#include <unordered_map>

#include "models/bus/bus_observer.h"

namespace apevp {

/// A 64-bit value after a write to all or part of its aligned slot.
std::uint64_t after_write(std::uint64_t old, const BusTransfer& write);

/// Remembers which register or table entry gave one device each bus address, and who wrote it.
/// Such a slot is known by its own bus address.
class AddressLedger {
 public:
  struct Grant {
    std::uint64_t slot;
    std::uint64_t reach;
    CodePlace writer;
  };

  /// The device may use `reach` bytes from the slot's address, or a page if that is in the GPU.
  void record(const BusTransfer& write, std::uint64_t reach);
  /// The nearest one below the address that reaches it, or null.
  const Grant* grant_of(std::uint64_t address) const;

 private:
  std::unordered_map<std::uint64_t, std::uint64_t> values_;
  /// By value, then slot.
  std::map<std::pair<std::uint64_t, std::uint64_t>, Grant> grants_;
  std::uint64_t longest_reach_ = 0;
};

}  // namespace apevp
