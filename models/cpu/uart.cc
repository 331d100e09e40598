#include "models/cpu/uart.h"

namespace apevp::rv32 {
namespace {

enum Offset : std::uint64_t { kData, kIer, kIirOrFcr, kLcr, kMcr, kLsr, kMsr };

constexpr std::uint8_t kIerReceived = 0x01;
constexpr std::uint8_t kIerEmpty = 0x02;
constexpr std::uint8_t kIerBits = 0x0F;
constexpr std::uint8_t kIirNone = 0x01;
constexpr std::uint8_t kIirEmpty = 0x02;
constexpr std::uint8_t kIirReceived = 0x04;
constexpr std::uint8_t kIirFifos = 0xC0;
constexpr std::uint8_t kFcrEnable = 0x01;
constexpr std::uint8_t kFcrClearReceived = 0x02;
constexpr std::uint8_t kLcrDivisor = 0x80;
constexpr std::uint8_t kMcrLoopBack = 0x10;
constexpr std::uint8_t kLsrReceived = 0x01;
constexpr std::uint8_t kLsrEmpty = 0x60;
constexpr std::uint8_t kMsrConnected = 0xB0;
constexpr std::size_t kFifoBytes = 16;

}  // namespace

bool Uart::access(std::uint64_t offset, const BusAccess& access) {
  if (offset >= written_.size() || (access.write && access.debug)) return false;
  if (access.write) {
    write(offset, static_cast<std::uint8_t>(access.value()));
  } else {
    access.set_value(read(offset));
    if (!access.debug) finish_read(offset);
  }
  set_interrupt_(interrupt_id() != kIirNone);
  return true;
}

bool Uart::is_divisor(std::uint64_t offset) const {
  return offset < divisor_.size() && (written_[kLcr] & kLcrDivisor) != 0;
}

std::uint8_t Uart::interrupt_id() const {
  if (!received_.empty() && (written_[kIer] & kIerReceived) != 0) return kIirReceived;
  return became_empty_ && (written_[kIer] & kIerEmpty) != 0 ? kIirEmpty : kIirNone;
}

std::uint8_t Uart::read(std::uint64_t offset) const {
  if (is_divisor(offset)) return divisor_[offset];
  switch (offset) {
    case kData:
      return received_.empty() ? 0 : received_.front();
    case kIer:
      return written_[kIer] & kIerBits;
    case kIirOrFcr:
      return interrupt_id() | ((written_[kIirOrFcr] & kFcrEnable) != 0 ? kIirFifos : 0);
    case kLsr:
      return kLsrEmpty | (received_.empty() ? 0 : kLsrReceived);
    case kMsr:
      return kMsrConnected;
    default:
      return written_[offset];
  }
}

void Uart::finish_read(std::uint64_t offset) {
  if (offset == kData && !is_divisor(offset)) received_.erase(0, 1);
  if (offset == kIirOrFcr && interrupt_id() == kIirEmpty) became_empty_ = false;
}

void Uart::write(std::uint64_t offset, std::uint8_t value) {
  if (is_divisor(offset)) {
    divisor_[offset] = value;
    return;
  }
  if (offset == kData && (written_[kMcr] & kMcrLoopBack) == 0) {
    send_(static_cast<char>(value));
  } else if (offset == kData && received_.size() < kFifoBytes) {
    received_ += static_cast<char>(value);
  }
  if (offset == kData || (offset == kIer && (value & ~written_[kIer] & kIerEmpty) != 0)) {
    became_empty_ = true;
  }
  if (offset == kIirOrFcr && (value & kFcrClearReceived) != 0) received_.clear();
  written_[offset] = value;
}

}  // namespace apevp::rv32
