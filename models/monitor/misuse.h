// What the checker finds. docs/reference/misuse.md defines each kind.
#pragma once

#include <array>
#include <functional>
#include <string>

#include "models/base/code_place.h"
#include "models/base/time.h"

namespace apevp {

enum class MisuseKind : std::uint8_t {
  kReadOnly,
  kReservedBits,
  kWrongSize,
  kNoRegister,
  kRefusedValue,
  kDoorbellBeforeEnable,
  kRingOverrun,
  kDescriptorChanged,
  kUnmappedDma,
  kUnacknowledgedInterrupt,
};

constexpr const char* name_of(MisuseKind kind) {
  return std::array{
      "read-only",     "reserved-bits",           "wrong-size",   "no-register",
      "refused-value", "doorbell-before-enable",  "ring-overrun", "descriptor-changed",
      "unmapped-dma",  "unacknowledged-interrupt"}
      .at(static_cast<std::size_t>(kind));
}

struct Misuse {
  MisuseKind kind;
  Time time;
  /// The register or field, such as "queue[0].control".
  std::string subject;
  /// What happened, with the subject named in it.
  std::string message;
  CodePlace place;
};

using MisuseSink = std::function<void(const Misuse& misuse)>;

}  // namespace apevp
