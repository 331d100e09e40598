// Encodes RV32 instructions for the tests. It shares nothing with the decoder.
#pragma once

#include <cstdint>
#include <vector>

namespace apevp::rv32::test {

using Word = std::uint32_t;
using Code = std::vector<Word>;

enum Register : Word { kZero, kRa, kSp, kT0 = 5, kT1, kT2, kS0, kS1, kA0, kA1, kA2, kA3, kA4 };

// clang-format off
enum Csr : Word {
  kMstatus = 0x300, kMisa = 0x301, kMie = 0x304, kMtvec = 0x305, kMcountinhibit = 0x320,
  kMscratch = 0x340, kMepc = 0x341, kMcause = 0x342, kMtval = 0x343, kMip = 0x344,
  kMcycle = 0xB00, kMinstret = 0xB02, kMcycleh = 0xB80, kMinstreth = 0xB82,
  kCycle = 0xC00, kTime = 0xC01, kInstret = 0xC02, kMhartid = 0xF14,
};
// clang-format on

inline constexpr Word kNop = 0x00000013;
inline constexpr Word kEcall = 0x00000073;
inline constexpr Word kEbreak = 0x00100073;
inline constexpr Word kMret = 0x30200073;
inline constexpr Word kWfi = 0x10500073;
inline constexpr Word kFence = 0x0FF0000F;
inline constexpr Word kPause = 0x0100000F;

/// The bits of `value` that `order` lists, laid out downwards from bit `top`.
inline Word scatter(Word value, unsigned top, std::initializer_list<unsigned> order) {
  Word bits = 0;
  for (const unsigned bit : order) bits |= (value >> bit & 1) << top--;
  return bits;
}

inline Word branch_offset(Word offset) {
  return scatter(offset, 31, {12, 10, 9, 8, 7, 6, 5}) | scatter(offset, 11, {4, 3, 2, 1, 11});
}
inline Word jump_offset(Word offset) {
  return scatter(offset, 31, {20, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 11}) | (offset & 0xFF000);
}
inline Word compressed_branch_offset(Word offset) {
  return scatter(offset, 12, {8, 4, 3}) | scatter(offset, 6, {7, 6, 2, 1, 5});
}
inline Word compressed_jump_offset(Word offset) {
  return scatter(offset, 12, {11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5});
}

/// `last` is rs2, an immediate or a CSR.
constexpr Word encode(Word fixed, Word rd, Word rs1, Word last) {
  return fixed | rd << 7 | rs1 << 15 | last << 20;
}

constexpr Word addi(Word rd, Word rs1, int value) { return encode(0x13, rd, rs1, value); }
constexpr Word lui(Word rd, Word value) { return 0x37 | rd << 7 | (value & ~0xFFFU); }
constexpr Word lb(Word rd, Word base, int offset = 0) { return encode(0x03, rd, base, offset); }
constexpr Word lw(Word rd, Word base, int offset = 0) { return encode(0x2003, rd, base, offset); }
constexpr Word sb(Word rs2, Word base, int offset = 0) {
  return encode(0x23, offset & 31, base, (offset & ~31) | rs2);
}
constexpr Word sw(Word rs2, Word base, int offset = 0) { return sb(rs2, base, offset) | 0x2000; }
constexpr Word lr(Word rd, Word base) { return encode(0x1000202F, rd, base, 0); }
constexpr Word sc(Word rd, Word rs2, Word base) { return encode(0x1800202F, rd, base, rs2); }
constexpr Word amoadd(Word rd, Word rs2, Word base) { return encode(0x202F, rd, base, rs2); }
constexpr Word csrr(Word rd, Word csr) { return encode(0x2073, rd, 0, csr); }
constexpr Word csrw(Word csr, Word rs1) { return encode(0x1073, 0, rs1, csr); }
constexpr Word csrwi(Word csr, Word value) { return encode(0x5073, 0, value, csr); }
constexpr Word jr(Word rs1) { return encode(0x67, 0, rs1, 0); }
inline Word jump(int offset) { return 0x6F | jump_offset(offset); }
inline Word beq(Word a, Word b, int offset) {
  return encode(0x63, 0, a, b) | branch_offset(offset);
}
inline Word bne(Word a, Word b, int offset) { return beq(a, b, offset) | 0x1000; }

inline Code li(Word rd, Word value) {
  return {lui(rd, value + 0x800), addi(rd, rd, static_cast<int>(value))};
}

inline Code operator+(Code first, const Code& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace apevp::rv32::test
