#include "models/bus/pci_config.h"

#include <algorithm>

namespace apevp {
namespace {

constexpr std::uint32_t kCommand = 0x04;
constexpr std::uint32_t kMemoryEnable = 1U << 1;
constexpr std::uint32_t kBusMaster = 1U << 2;
constexpr std::uint32_t kHasCapabilities = 1U << 20;
constexpr std::uint32_t kOtherNetworkController = 0x0280'0000;
constexpr std::uint32_t kBar = 0x10;
constexpr std::uint32_t kBarIs64Bit = 0x4;

constexpr std::uint32_t kMsix = 0x40;
constexpr std::uint32_t kMsixId = 0x11;
constexpr std::uint32_t kMsixMask = 1U << 30;
constexpr std::uint32_t kMsixEnable = 1U << 31;

constexpr std::uint32_t kExpress = 0x50;
constexpr std::uint32_t kExpressIdAndVersion = 0x0002'0010;
constexpr std::uint32_t kDeviceControl = kExpress + 0x08;
constexpr Field kMaxPayloadCode{5, 3};
constexpr Field kMaxReadCode{12, 3};
constexpr std::uint32_t kSmallestSize = 128;

constexpr std::array<FieldSpec, 2> kIdFields{{{"vendor", {0, 16}}, {"device", {16, 16}}}};
constexpr std::array<FieldSpec, 2> kCommandFields{{{"memory", {1, 1}}, {"bus_master", {2, 1}}}};
constexpr std::array<FieldSpec, 2> kClassFields{{{"revision", {0, 8}}, {"class", {8, 24}}}};
constexpr std::array<FieldSpec, 2> kCapabilityFields{{{"id", {0, 8}}, {"next", {8, 8}}}};
constexpr std::array<FieldSpec, 5> kMsixFields{{{"id", {0, 8}},
                                                {"next", {8, 8}},
                                                {"table_size", {16, 11}},
                                                {"mask", {30, 1}},
                                                {"enable", {31, 1}}}};
constexpr std::array<FieldSpec, 1> kDeviceFields{{{"max_payload", {0, 3}}}};
constexpr std::array<FieldSpec, 2> kControlFields{
    {{"max_payload", kMaxPayloadCode}, {"max_read_request", kMaxReadCode}}};
constexpr std::array<FieldSpec, 2> kLinkFields{{{"speed", {0, 4}}, {"width", {4, 6}}}};
constexpr std::array<FieldSpec, 2> kLinkStatusFields{{{"speed", {16, 4}}, {"width", {20, 6}}}};

constexpr std::array<PciRegister, 14> kRegisters{{
    {0x00, "id", true, FieldList::of(kIdFields)},
    {kCommand, "command", false, FieldList::of(kCommandFields)},
    {0x08, "class", true, FieldList::of(kClassFields)},
    {kBar, "bar0", false},
    {kBar + 4, "bar0_high", false},
    {0x34, "capabilities", true},
    {kMsix, "msix_control", false, FieldList::of(kMsixFields)},
    {kMsix + 4, "msix_table", true},
    {kMsix + 8, "msix_pending", true},
    {kExpress, "express", true, FieldList::of(kCapabilityFields)},
    {kExpress + 0x04, "device_capabilities", true, FieldList::of(kDeviceFields)},
    {kDeviceControl, "device_control", false, FieldList::of(kControlFields)},
    {kExpress + 0x0C, "link_capabilities", true, FieldList::of(kLinkFields)},
    {kExpress + 0x10, "link_control", false, FieldList::of(kLinkStatusFields)},
}};

}  // namespace

bool PciConfig::takes(std::uint64_t offset, std::uint32_t bytes) {
  return (bytes == 1 || bytes == 2 || bytes == 4) && offset % bytes == 0 && offset < 4096;
}

const PciRegister* PciConfig::register_at(std::uint64_t offset) const {
  if (offset >= kExpress && !express_) return nullptr;
  for (const PciRegister& known : kRegisters) {
    if (known.offset / 4 == offset / 4) return &known;
  }
  return nullptr;
}

PciConfig::PciConfig(const Identity& identity, const BusParams& bus)
    : bar_size_(identity.bar_size),
      express_(bus.kind == BusKind::kPcie),
      bus_limits_(bus.limits()) {
  define(0x00, std::uint32_t{identity.device} << 16 | identity.vendor);
  define(kCommand, kHasCapabilities, kMemoryEnable | kBusMaster);
  define(0x08, kOtherNetworkController | 1);
  define(kBar, kBarIs64Bit, ~(bar_size_ - 1));
  define(kBar + 4, 0, ~0U);
  define(0x34, kMsix);
  define(kMsix, (identity.vectors - 1) << 16 | (express_ ? kExpress << 8 : 0) | kMsixId,
         kMsixEnable | kMsixMask);
  define(kMsix + 4, identity.msix_table);
  define(kMsix + 8, identity.msix_pending);
  if (!express_) return;
  define(kExpress, kExpressIdAndVersion);
  define(kExpress + 0x04,
         static_cast<std::uint32_t>(__builtin_ctz(bus.max_payload / kSmallestSize)));
  // The reset values: payloads of 128 bytes and read requests of 512.
  define(kDeviceControl, static_cast<std::uint32_t>(kMaxReadCode.with(2)),
         static_cast<std::uint32_t>(kMaxPayloadCode.with(7) | kMaxReadCode.with(7)));
  const std::uint32_t speed_and_width = bus.gen | bus.lanes << 4;
  define(kExpress + 0x0C, speed_and_width);
  define(kExpress + 0x10, speed_and_width << 16);
}

void PciConfig::define(std::uint32_t offset, std::uint32_t value, std::uint32_t writable) {
  values_[offset / 4] = value;
  writable_[offset / 4] = writable;
}

bool PciConfig::read(std::uint64_t offset, std::uint32_t bytes, std::uint32_t& value) const {
  if (!takes(offset, bytes)) return false;
  const Field lanes{static_cast<unsigned>(offset % 4 * 8), bytes * 8};
  value = offset / 4 < values_.size() ? lanes.get(values_[offset / 4]) : 0;
  return true;
}

bool PciConfig::write(std::uint64_t offset, std::uint32_t bytes, std::uint32_t value) {
  if (!takes(offset, bytes)) return false;
  if (offset / 4 >= values_.size()) return true;
  const Field lanes{static_cast<unsigned>(offset % 4 * 8), bytes * 8};
  const std::uint64_t mask = lanes.with(~0U) & writable_[offset / 4];
  std::uint32_t& stored = values_[offset / 4];
  stored = static_cast<std::uint32_t>((stored & ~mask) | (lanes.with(value) & mask));
  return true;
}

Window PciConfig::bar() const {
  if ((dword(kCommand) & kMemoryEnable) == 0) return {0, 0};
  return {std::uint64_t{dword(kBar + 4)} << 32 | (dword(kBar) & ~0xFU), bar_size_};
}

bool PciConfig::bus_master() const { return (dword(kCommand) & kBusMaster) != 0; }
bool PciConfig::msix_enabled() const { return (dword(kMsix) & kMsixEnable) != 0; }
bool PciConfig::msix_masked() const { return (dword(kMsix) & kMsixMask) != 0; }

DmaLimits PciConfig::dma_limits() const {
  DmaLimits limits = bus_limits_;
  if (!express_) return limits;
  const std::uint32_t control = dword(kDeviceControl);
  limits.max_write = std::min(limits.max_write, kSmallestSize << kMaxPayloadCode.get(control));
  limits.max_read = std::min(limits.max_read, kSmallestSize << kMaxReadCode.get(control));
  return limits;
}

}  // namespace apevp
