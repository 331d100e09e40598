// The instructions of RV32IMAC with Zicsr and Zifencei, and what they compute.
#pragma once

#include <cstdint>

namespace apevp::rv32 {

/// The order matters: the predicates below test ranges.
// clang-format off
enum class Op : std::uint8_t {
  kIllegal,
  kAddi, kSlti, kSltiu, kXori, kOri, kAndi, kSlli, kSrli, kSrai,
  kAdd, kSub, kSlt, kSltu, kXor, kOr, kAnd, kSll, kSrl, kSra,
  kMul, kMulh, kMulhsu, kMulhu, kDiv, kDivu, kRem, kRemu,
  kLb, kLbu, kLh, kLhu, kLw,
  kSb, kSh, kSw,
  kBeq, kBne, kBlt, kBge, kBltu, kBgeu,
  kJal, kJalr,
  kLr, kSc, kAmoSwap, kAmoAdd, kAmoXor, kAmoAnd, kAmoOr, kAmoMin, kAmoMax, kAmoMinu, kAmoMaxu,
  kCsrrw, kCsrrs, kCsrrc, kCsrrwi, kCsrrsi, kCsrrci,
  kFence, kFenceI, kEcall, kEbreak, kMret, kWfi,
};
// clang-format on

constexpr bool takes_immediate(Op op) { return op >= Op::kAddi && op <= Op::kSrai; }
constexpr bool is_arithmetic(Op op) { return op >= Op::kAddi && op <= Op::kRemu; }
constexpr bool is_load(Op op) { return op >= Op::kLb && op <= Op::kLw; }
constexpr bool is_store(Op op) { return op >= Op::kSb && op <= Op::kSw; }
constexpr bool is_branch(Op op) { return op >= Op::kBeq && op <= Op::kBgeu; }
constexpr bool is_atomic(Op op) { return op >= Op::kLr && op <= Op::kAmoMaxu; }
constexpr bool is_csr(Op op) { return op >= Op::kCsrrw && op <= Op::kCsrrci; }

/// Results for x0 go to this extra register, which nothing reads.
inline constexpr std::uint8_t kDiscard = 32;

struct Instruction {
  Op op = Op::kIllegal;
  std::uint8_t rd = kDiscard;
  std::uint8_t rs1 = 0;
  std::uint8_t rs2 = 0;
  /// Sign-extended. For a CSR instruction its number, and for a fence bits 31:20.
  std::uint32_t immediate = 0;
};

constexpr std::uint32_t length_of(std::uint32_t bits) { return (bits & 3) == 3 ? 4 : 2; }
/// A compressed instruction becomes the one that it stands for; `lui` and `auipc` become `addi`.
Instruction decode(std::uint32_t bits, std::uint32_t pc);

constexpr std::int32_t as_signed(std::uint32_t value) { return static_cast<std::int32_t>(value); }

/// The result of an arithmetic instruction, or what an AMO stores.
constexpr std::uint32_t compute(Op op, std::uint32_t a, std::uint32_t b) {
  const std::int64_t wide_a = as_signed(a);
  const std::int64_t wide_b = as_signed(b);
  constexpr std::uint32_t kMinusOne = ~0U;
  // clang-format off
  switch (op) {
    case Op::kAddi: case Op::kAdd: case Op::kAmoAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kSlti: case Op::kSlt: return wide_a < wide_b;
    case Op::kSltiu: case Op::kSltu: return a < b;
    case Op::kXori: case Op::kXor: case Op::kAmoXor: return a ^ b;
    case Op::kOri: case Op::kOr: case Op::kAmoOr: return a | b;
    case Op::kAndi: case Op::kAnd: case Op::kAmoAnd: return a & b;
    case Op::kSlli: case Op::kSll: return a << b % 32;
    case Op::kSrli: case Op::kSrl: return a >> b % 32;
    case Op::kSrai: case Op::kSra: return as_signed(a) >> b % 32;
    case Op::kMul: return a * b;
    case Op::kMulh: return wide_a * wide_b >> 32;
    case Op::kMulhsu: return wide_a * std::int64_t{b} >> 32;
    case Op::kMulhu: return std::uint64_t{a} * b >> 32;
    case Op::kDiv: return b == 0 ? kMinusOne : b == kMinusOne ? 0 - a : as_signed(a) / as_signed(b);
    case Op::kDivu: return b == 0 ? kMinusOne : a / b;
    case Op::kRem: return b == 0 ? a : b == kMinusOne ? 0 : as_signed(a) % as_signed(b);
    case Op::kRemu: return b == 0 ? a : a % b;
    case Op::kAmoMin: return wide_a < wide_b ? a : b;
    case Op::kAmoMax: return wide_a > wide_b ? a : b;
    case Op::kAmoMinu: return a < b ? a : b;
    case Op::kAmoMaxu: return a > b ? a : b;
    default: return b;
  }
  // clang-format on
}

constexpr bool is_taken(Op op, std::uint32_t a, std::uint32_t b) {
  // clang-format off
  switch (op) {
    case Op::kBeq: return a == b;
    case Op::kBne: return a != b;
    case Op::kBlt: return as_signed(a) < as_signed(b);
    case Op::kBge: return as_signed(a) >= as_signed(b);
    case Op::kBltu: return a < b;
    default: return a >= b;
  }
  // clang-format on
}

constexpr std::uint32_t access_bytes(Op op) {
  if (op == Op::kLb || op == Op::kLbu || op == Op::kSb) return 1;
  return op == Op::kLh || op == Op::kLhu || op == Op::kSh ? 2 : 4;
}

/// What a load leaves in its register, given the bytes that it read.
constexpr std::uint32_t extend(Op op, std::uint32_t value) {
  if (op == Op::kLb) return as_signed(value << 24) >> 24;
  return op == Op::kLh ? as_signed(value << 16) >> 16 : value;
}

}  // namespace apevp::rv32
