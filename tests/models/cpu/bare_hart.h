#pragma once

#include <cstring>

#include "models/base/time.h"
#include "models/cpu/hart.h"
#include "tests/models/cpu/assembler.h"

namespace apevp::rv32::test {

using Event = Hart::Event;

inline constexpr Word kRam = 0x8000'0000;
inline constexpr Word kHandler = kRam + 0x1000;
inline constexpr Word kDevice = 0x1000'0000;

/// A hart and its memory, with no simulation around them.
struct BareHart {
  explicit BareHart(Word size = 64 * kKibibyte, Word first = kRam) : bytes(size), base(first) {
    hart.set_memory({bytes.data(), base, size});
    hart.reset(base);
  }

  /// As a write from outside.
  void write(Word address, const void* data, Word length) {
    hart.memory_changes(address, length);
    std::memcpy(&bytes[address - base], data, length);
  }
  void put(Word address, const Code& code) { write(address, code.data(), 4 * code.size()); }
  Word word(Word address) const {
    Word value = 0;
    std::memcpy(&value, &bytes[address - base], 4);
    return value;
  }

  /// The loop probe is put to rest first, since the cache is not used while it watches.
  Event run(std::uint64_t cycles) {
    hart.run(hart.progress().cycles);
    hart.set_pc(hart.registers().pc);
    return hart.run(hart.progress().cycles + cycles);
  }
  Event run_from(Word address, std::uint64_t cycles) {
    hart.set_pc(address);
    return run(cycles);
  }

  Word x(Word number) const { return hart.registers().x[number]; }
  Word pc() const { return hart.registers().pc; }
  std::optional<Word> csr(Word number) const { return hart.csrs().read(number, hart.progress()); }

  std::vector<std::uint8_t> bytes;
  Word base;
  Hart hart;
};

}  // namespace apevp::rv32::test
