#include "models/monitor/address_ledger.h"

#include <algorithm>

#include "models/bus/address_map.h"
#include "register_map.h"

namespace apevp {

std::uint64_t after_write(std::uint64_t old, const BusTransfer& write) {
  const auto lsb = static_cast<unsigned>(write.address % 8 * 8);
  const Field lanes{lsb, std::clamp(8 * write.length, 8U, 64 - lsb)};
  return (old & ~lanes.with(lanes.max())) | lanes.with(write.value());
}

void AddressLedger::record(const BusTransfer& write, std::uint64_t reach) {
  const std::uint64_t slot = write.address - write.address % 8;
  std::uint64_t& value = values_[slot];
  grants_.erase({value, slot});
  value = after_write(value, write);
  if (address_map::kGpuBar.holds(value)) reach = std::uint64_t{1} << regs::kGpuPageLog2;
  grants_.insert({{value, slot}, {slot, reach, write.place}});
  longest_reach_ = std::max(longest_reach_, reach);
}

const AddressLedger::Grant* AddressLedger::grant_of(std::uint64_t address) const {
  auto entry = std::make_reverse_iterator(grants_.upper_bound({address, ~std::uint64_t{0}}));
  for (; entry != grants_.rend() && address - entry->first.first < longest_reach_; ++entry) {
    if (address - entry->first.first < entry->second.reach) return &entry->second;
  }
  return nullptr;
}

}  // namespace apevp
