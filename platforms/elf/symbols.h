#pragma once

#include <array>
#include <functional>
#include <optional>

#include "platforms/elf/elf_file.h"

struct Dwarf;

namespace apevp {

/// Names for the addresses of a program, from its symbols and its DWARF, as far as it has them.
class Symbols {
 public:
  struct Frame {
    std::string function;
    /// The last part of its path. Empty without debugging information.
    std::string file;
    int line = 0;

    /// Such as "main (ring.c:12)".
    std::string text() const;
  };
  /// By DWARF number.
  using Registers = std::array<std::uint32_t, 32>;
  using WordReader = std::function<std::optional<std::uint32_t>(std::uint32_t address)>;

  /// `file` must outlive this.
  explicit Symbols(const ElfFile& file);

  std::optional<std::uint64_t> address_of(std::string_view name) const;
  /// By the symbols alone, so never an inlined function. Empty if none holds the address.
  std::string function_at(std::uint64_t address) const;
  /// Innermost first: the inlined functions, then the one that holds them. Empty if none does.
  std::vector<Frame> frames_at(std::uint64_t address) const;
  /// Turns the registers of 32-bit RISC-V code at `address` into those of its caller, as far as
  /// they were saved. False if there is no call-frame information for it.
  bool unwind(std::uint64_t address, Registers& registers, const WordReader& read) const;

 private:
  struct Symbol {
    std::uint64_t start, size;
    bool is_code;
    std::string name;
  };

  void read_symbols();
  /// Null if the file has none. It is read on first use, which a run without trouble never makes.
  Dwarf* dwarf() const;

  const ElfFile& file_;
  std::vector<Symbol> symbols_;
  mutable std::optional<std::unique_ptr<Dwarf, int (*)(Dwarf*)>> dwarf_;
};

}  // namespace apevp
