#include "models/cpu/trap.h"

#include <fmt/core.h>

#include <csignal>

namespace apevp::rv32 {
namespace {

struct About {
  const char* text;
  int signal;
};

About about(Cause cause) {
  switch (cause) {
    case Cause::kFetchFault:
      return {"instruction access fault at address {:#010x}", SIGSEGV};
    case Cause::kIllegalInstruction:
      return {"illegal instruction {:#010x}", SIGILL};
    case Cause::kBreakpoint:
      return {"breakpoint (ebreak)", SIGTRAP};
    case Cause::kMisalignedLoad:
      return {"misaligned load at address {:#010x}", SIGBUS};
    case Cause::kLoadFault:
      return {"load access fault at address {:#010x}", SIGSEGV};
    case Cause::kMisalignedStore:
      return {"misaligned store at address {:#010x}", SIGBUS};
    case Cause::kStoreFault:
      return {"store access fault at address {:#010x}", SIGSEGV};
    case Cause::kEnvironmentCall:
      return {"environment call (ecall)", SIGSYS};
    case Cause::kSoftwareInterrupt:
      return {"software interrupt", SIGUSR1};
    case Cause::kTimerInterrupt:
      return {"timer interrupt", SIGALRM};
    default:
      return {"external interrupt", SIGIO};
  }
}

}  // namespace

std::string Trap::text() const {
  return fmt::format("{}, pc {:#010x}", fmt::format(fmt::runtime(about(cause).text), value), pc);
}

int Trap::signal() const { return about(cause).signal; }

}  // namespace apevp::rv32
