#pragma once

#include <cstdint>
#include <string>

namespace apevp::rv32 {

/// The values of `mcause`.
enum class Cause : std::uint32_t {
  kFetchFault = 1,
  kIllegalInstruction = 2,
  kBreakpoint = 3,
  kMisalignedLoad = 4,
  kLoadFault = 5,
  kMisalignedStore = 6,
  kStoreFault = 7,
  kEnvironmentCall = 11,
  kSoftwareInterrupt = 0x8000'0003,
  kTimerInterrupt = 0x8000'0007,
  kExternalInterrupt = 0x8000'000B,
};

constexpr bool is_interrupt(Cause cause) { return cause >= Cause::kSoftwareInterrupt; }
constexpr std::uint32_t code_of(Cause cause) { return static_cast<std::uint32_t>(cause) % 32; }

struct Trap {
  Cause cause;
  std::uint32_t pc;
  /// For `mtval`: the address, or the instruction.
  std::uint32_t value;

  /// Such as "store access fault at address 0x0bad0000, pc 0x80000124".
  std::string text() const;
  /// What a process on Linux would get for it.
  int signal() const;
};

}  // namespace apevp::rv32
