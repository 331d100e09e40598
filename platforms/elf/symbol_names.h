#pragma once

#include <map>
#include <unordered_map>

#include "models/base/code_place.h"
#include "platforms/elf/symbols.h"

namespace apevp {

/// Names the function behind an access from a program's symbols. It looks through the accessors:
/// the port's functions, the driver's `ape_read` and `ape_write`, and `ape_ring_doorbell`.
class SymbolNames final : public CodeNames {
 public:
  /// `symbols` must outlive this.
  explicit SymbolNames(const Symbols& symbols) : symbols_(symbols) {}

  SourceLine name(std::uint64_t pc, std::uint64_t caller) const override;
  /// Whether a function other than an accessor holds the address. A CPU that finds none at a return
  /// address, as in unoptimised code, should unwind further. It is cheap enough for every access.
  bool can_answer(std::uint64_t address) const;

 private:
  SourceLine look_up(std::uint64_t pc, std::uint64_t caller) const;

  const Symbols& symbols_;
  mutable std::map<std::pair<std::uint64_t, std::uint64_t>, SourceLine> names_;
  mutable std::unordered_map<std::uint64_t, bool> answers_;
};

}  // namespace apevp
