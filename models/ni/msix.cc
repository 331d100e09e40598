#include "models/ni/msix.h"

namespace apevp {
namespace {

using regs::kNicMsixPending;
using regs::kNicMsixTable;

bool legal(std::uint64_t offset, std::uint32_t bytes) {
  return (bytes == 4 || bytes == 8) && offset % bytes == 0;
}

}  // namespace

void Msix::configure(bool enabled, bool all_masked) {
  enabled_ = enabled;
  all_masked_ = all_masked;
  for (Entry& entry : entries_) send_if_unmasked(entry);
}

void Msix::raise(std::uint32_t vector) {
  if (!enabled_) return;
  entries_[vector].pending = true;
  send_if_unmasked(entries_[vector]);
}

bool Msix::in_table(std::uint64_t offset, std::uint32_t bytes) const {
  return legal(offset, bytes) &&
         Window{kNicMsixTable.offset, entries_.size() * kDwords * 4}.holds(offset, bytes);
}

bool Msix::read(std::uint64_t offset, std::uint32_t bytes, std::uint64_t& value) const {
  value = 0;
  if (kNicMsixPending.holds(offset) && legal(offset, bytes)) {
    const std::uint64_t first = (offset - kNicMsixPending.offset) * 8;
    for (std::uint32_t bit = 0; bit < 8 * bytes && first + bit < entries_.size(); ++bit) {
      value |= Field{bit, 1}.with(entries_[first + bit].pending);
    }
    return true;
  }
  if (!in_table(offset, bytes)) return false;
  const std::uint64_t dword = (offset - kNicMsixTable.offset) / 4;
  for (std::uint32_t half = 0; half < bytes / 4; ++half) {
    value |= Field{32 * half, 32}.with(entries_[dword / kDwords].dwords[dword % kDwords + half]);
  }
  return true;
}

bool Msix::write(std::uint64_t offset, std::uint32_t bytes, std::uint64_t value) {
  if (!in_table(offset, bytes)) return false;
  const std::uint64_t dword = (offset - kNicMsixTable.offset) / 4;
  Entry& entry = entries_[dword / kDwords];
  for (std::uint32_t half = 0; half < bytes / 4; ++half) {
    entry.dwords[dword % kDwords + half] = Field{32 * half, 32}.get(value);
  }
  entry.dwords[kControl] &= 1;
  send_if_unmasked(entry);
  return true;
}

void Msix::send_if_unmasked(Entry& entry) {
  if (!entry.pending || !enabled_ || all_masked_ || entry.dwords[kControl] != 0) return;
  entry.pending = false;
  ++sent_;
  const auto vector = static_cast<std::uint32_t>(&entry - entries_.data());
  context_.log.debug("interrupt on vector {}", vector);
  if (loses && loses(vector)) return;
  const auto data = std::make_shared<std::uint32_t>(entry.dwords[kData]);
  context_.dma.write(std::uint64_t{entry.dwords[kAddressHigh]} << 32 | entry.dwords[kAddressLow],
                     reinterpret_cast<const std::uint8_t*>(data.get()), 4, [data](bool) {});
}

}  // namespace apevp
