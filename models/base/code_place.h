// Which software made an access. A CPU records addresses, and they become names only for a report.
#pragma once

#include <cstdint>
#include <string>

namespace apevp {

struct SourceLine {
  /// Empty if it is not known.
  std::string function;
  /// Empty without debugging information.
  std::string file;
  int line = 0;

  /// Such as "main (ring.c:12)".
  std::string text() const {
    if (function.empty()) return "an unknown function";
    return file.empty() ? function : function + " (" + file + ':' + std::to_string(line) + ')';
  }
};

class CodeNames {
 public:
  /// The function that is to answer for an access: never a mere accessor.
  virtual SourceLine name(std::uint64_t pc, std::uint64_t caller) const = 0;

 protected:
  ~CodeNames() = default;
};

struct CodePlace {
  /// Null if the initiator runs no code, or does not say. It must outlive the simulation.
  const CodeNames* names = nullptr;
  /// Any byte of the instruction.
  std::uint64_t pc = 0;
  /// A return address, or 0. It counts only if `pc` is in an accessor.
  std::uint64_t caller = 0;

  SourceLine source() const { return names != nullptr ? names->name(pc, caller) : SourceLine{}; }
};

}  // namespace apevp
