#include "models/cpu/csr_file.h"

namespace apevp::rv32 {
namespace {

enum Number : std::uint32_t {
  kMstatus = 0x300,
  kMisa = 0x301,
  kMie = 0x304,
  kMtvec = 0x305,
  kMstatush = 0x310,
  kMcountinhibit = 0x320,
  kMhpmevent3 = 0x323,
  kMscratch = 0x340,
  kMepc = 0x341,
  kMcause = 0x342,
  kMtval = 0x343,
  kMip = 0x344,
  kPmpcfg0 = 0x3A0,
  kPmpaddr0 = 0x3B0,
  kTselect = 0x7A0,
  kTdata3 = 0x7A3,
  kMcycle = 0xB00,
  kMinstret = 0xB02,
  kMcycleh = 0xB80,
  kMinstreth = 0xB82,
  kFirstReadOnly = 0xC00,
  kMvendorid = 0xF11,
  kMconfigptr = 0xF15,
};

constexpr std::uint32_t kStatusEnabled = 1 << 3;
constexpr std::uint32_t kStatusWasEnabled = 1 << 7;
constexpr std::uint32_t kStatusFromMachineMode = 3 << 11;
constexpr std::uint32_t kRv32Imac = 0x4000'1105;
constexpr std::uint32_t kInterrupts = 0x888;
constexpr std::uint32_t kVectored = 1;
constexpr std::uint32_t kHighHalf = 0x80;
// No entry can be locked, and an unlocked one does not bind machine mode.
constexpr std::uint32_t kPmpWritable = 0x1F1F'1F1F;

bool reads_zero(std::uint32_t number) {
  return number == kMstatush || (number >= kMhpmevent3 && number < kMscratch) ||
         (number >= kTselect && number <= kTdata3) ||
         (number >= kMvendorid && number <= kMconfigptr);
}

}  // namespace

void CsrFile::Counter::set_half(bool high, std::uint32_t value, std::uint64_t before,
                                std::uint64_t count) {
  const std::uint64_t old = get(before);
  set(high ? std::uint64_t{value} << 32 | (old & ~0U) : (old >> 32 << 32) | value, count);
}

void CsrFile::Counter::inhibit(bool stop, std::uint64_t count) {
  const std::uint64_t value = get(count);
  inhibited = stop;
  set(value, count);
}

std::optional<std::uint32_t> CsrFile::read_counter(std::uint32_t number, Progress now) const {
  const std::uint32_t index = number % kHighHalf;
  const bool is_time = index == 1;
  if (index >= 32 || (is_time && (number < kFirstReadOnly || !timer))) return std::nullopt;
  const std::uint64_t value = index == 0   ? cycles_.get(now.cycles)
                              : is_time    ? timer(now.cycles)
                              : index == 2 ? retired_.get(now.retired)
                                           : 0;
  return static_cast<std::uint32_t>((number & kHighHalf) != 0 ? value >> 32 : value);
}

std::optional<std::uint32_t> CsrFile::read(std::uint32_t number, Progress now) const {
  if (is_counter(number)) return read_counter(number, now);
  if (number - kPmpcfg0 < pmpcfg_.size()) return pmpcfg_[number - kPmpcfg0];
  if (number - kPmpaddr0 < pmpaddr_.size()) return pmpaddr_[number - kPmpaddr0];
  switch (number) {
    case kMstatus:
      return kStatusFromMachineMode | (enabled_ ? kStatusEnabled : 0) |
             (was_enabled_ ? kStatusWasEnabled : 0);
    case kMisa:
      return kRv32Imac;
    case kMie:
      return mie_;
    case kMtvec:
      return mtvec_;
    case kMcountinhibit:
      return (cycles_.inhibited ? 1 : 0) | (retired_.inhibited ? 4 : 0);
    case kMscratch:
      return mscratch_;
    case kMepc:
      return mepc_;
    case kMcause:
      return mcause_;
    case kMtval:
      return mtval_;
    case kMip:
      return mip_;
    default:
      return reads_zero(number) ? std::optional<std::uint32_t>(0) : std::nullopt;
  }
}

bool CsrFile::write(std::uint32_t number, std::uint32_t value, Progress before, Progress now) {
  if (number >= kFirstReadOnly || !read(number, now)) return false;
  if (number - kPmpcfg0 < pmpcfg_.size()) pmpcfg_[number - kPmpcfg0] = value & kPmpWritable;
  if (number - kPmpaddr0 < pmpaddr_.size()) pmpaddr_[number - kPmpaddr0] = value;
  switch (number) {
    case kMstatus:
      enabled_ = (value & kStatusEnabled) != 0;
      was_enabled_ = (value & kStatusWasEnabled) != 0;
      break;
    case kMie:
      mie_ = value & kInterrupts;
      break;
    case kMtvec:
      if (value % 4 <= kVectored) mtvec_ = value;
      break;
    case kMcountinhibit:
      cycles_.inhibit((value & 1) != 0, now.cycles);
      retired_.inhibit((value & 4) != 0, now.retired);
      break;
    case kMscratch:
      mscratch_ = value;
      break;
    case kMepc:
      mepc_ = value & ~1U;
      break;
    case kMcause:
      mcause_ = value;
      break;
    case kMtval:
      mtval_ = value;
      break;
    case kMcycle:
    case kMcycleh:
      cycles_.set_half(number == kMcycleh, value, before.cycles, now.cycles);
      break;
    case kMinstret:
    case kMinstreth:
      retired_.set_half(number == kMinstreth, value, before.retired, now.retired);
      break;
    default:
      break;
  }
  return true;
}

void CsrFile::set_pending(Cause interrupt, bool pending) {
  const std::uint32_t bit = 1U << code_of(interrupt);
  mip_ = pending ? mip_ | bit : mip_ & ~bit;
}

Cause CsrFile::interrupt() const {
  for (const Cause cause : {Cause::kExternalInterrupt, Cause::kSoftwareInterrupt}) {
    if (((mip_ & mie_) >> code_of(cause) & 1) != 0) return cause;
  }
  return Cause::kTimerInterrupt;
}

std::uint32_t CsrFile::handler_of(Cause cause) const {
  const bool own_slot = mtvec_ % 4 == kVectored && is_interrupt(cause);
  return (mtvec_ & ~3U) + (own_slot ? 4 * code_of(cause) : 0);
}

void CsrFile::enter(const Trap& trap) {
  mepc_ = trap.pc;
  mcause_ = static_cast<std::uint32_t>(trap.cause);
  mtval_ = trap.value;
  was_enabled_ = enabled_;
  enabled_ = false;
}

std::uint32_t CsrFile::leave() {
  enabled_ = was_enabled_;
  was_enabled_ = true;
  return mepc_;
}

}  // namespace apevp::rv32
