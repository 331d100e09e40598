#include "platforms/rv32/services.h"

#include <cstring>

#include "models/base/pieces.h"
#include "register_map.h"

namespace apevp::rv32 {
namespace {

namespace reg = regs::services;

constexpr std::uint64_t kPageBytes = std::uint64_t{1} << regs::kHostPageLog2;
constexpr std::uint64_t kLongestString = 4096;

}  // namespace

Services::Services(const char* name, const Ram& ram, HostReport& report, Windows& windows)
    : driver_log_(Component::kDriver, name),
      memory_log_(Component::kMemory, name),
      ram_(ram),
      registers_(regs::kBoard, driver_log_) {
  registers_.on_write(reg::kMetric, [this, &report](std::uint32_t, std::uint64_t name_address) {
    const std::uint64_t bits = registers_.get(reg::kValue);
    double value = 0;
    std::memcpy(&value, &bits, sizeof value);
    report.set_metric(string_at(name_address), value, driver_log_);
  });
  registers_.on_write(reg::kMark, [&windows](std::uint32_t, std::uint64_t mark) {
    windows.mark(static_cast<std::uint32_t>(mark), Scheduler::instance().now());
  });
  registers_.on_write(reg::kLog, [this](std::uint32_t, std::uint64_t address) {
    const std::uint64_t level =
        std::clamp<std::uint64_t>(registers_.get(reg::kLogLevel), 1, kLevelNames.size() - 1);
    driver_log_.log(static_cast<Level>(level), "{}", string_at(address));
  });
  registers_.on_write(reg::kDmaMap,
                      [this](std::uint32_t, std::uint64_t address) { map(address, true); });
  registers_.on_write(reg::kDmaUnmap,
                      [this](std::uint32_t, std::uint64_t address) { map(address, false); });
}

std::string Services::string_at(std::uint64_t address) const {
  const Window range = ram_.range();
  if (!range.holds(address)) return {};
  const auto* text = reinterpret_cast<const char*>(ram_.at(address));
  return {text, strnlen(text, std::min(kLongestString, range.offset + range.size - address))};
}

void Services::map(std::uint64_t address, bool adds) {
  const std::uint64_t range = registers_.get(reg::kDmaRange);
  const std::uint64_t length = reg::kDmaRangeLength.get(range);
  if (!ram_.range().holds(address, length)) {
    return memory_log_.warn("services.dma_{}: the {} bytes at {:#x} are not in RAM",
                            adds ? "map" : "unmap", length, address);
  }
  mapping_used_ = true;
  for_each_piece(address, length, kPageBytes, [&](const Piece& piece) {
    Mapping& mapping = mappings_[piece.page];
    if (adds) {
      mapping = {mapping.count + 1, mapping.writable || reg::kDmaRangeWritable.get(range) != 0};
    } else if (mapping.count-- <= 1) {
      mappings_.erase(piece.page);
    }
    return true;
  });
}

bool Services::admits_dma(const BusAccess& access) const {
  return for_each_piece(access.address, access.length, kPageBytes, [&](const Piece& piece) {
    const std::uint64_t address = access.address + piece.done;
    const auto found = mappings_.find(piece.page);
    const bool mapped = mapping_used_ ? found != mappings_.end() : ram_.range().holds(address);
    if (mapped && (!mapping_used_ || !access.write || found->second.writable)) return true;
    memory_log_.warn("DMA {} {:#x}, which is {}", access.write ? "to" : "from", address,
                     mapped ? "mapped read-only" : "not mapped");
    return false;
  });
}

}  // namespace apevp::rv32
