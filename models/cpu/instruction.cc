#include "models/cpu/instruction.h"

#include <array>

namespace apevp::rv32 {
namespace {

constexpr std::uint32_t kRa = 1;
constexpr std::uint32_t kSp = 2;
constexpr Op kNone = Op::kIllegal;

class Encoding {
 public:
  explicit Encoding(std::uint32_t bits) : bits_(bits) {}

  /// Bits `high` to `low`, moved to start at bit `to`.
  std::uint32_t operator()(unsigned high, unsigned low, unsigned to = 0) const {
    return (bits_ >> low & ~0U >> (31 - high + low)) << to;
  }
  /// Bit `from`, repeated from bit `to` upwards.
  std::uint32_t sign(unsigned from, unsigned to) const { return (0 - (*this)(from, from)) << to; }

 private:
  std::uint32_t bits_;
};

Instruction make(Op op, std::uint32_t rd, std::uint32_t rs1, std::uint32_t rs2,
                 std::uint32_t immediate) {
  return {op, static_cast<std::uint8_t>(rd == 0 ? kDiscard : rd), static_cast<std::uint8_t>(rs1),
          static_cast<std::uint8_t>(rs2), immediate};
}

Op immediate_op(std::uint32_t funct3, std::uint32_t funct7) {
  constexpr std::array kOps{Op::kAddi, Op::kSlli, Op::kSlti, Op::kSltiu,
                            Op::kXori, Op::kSrli, Op::kOri,  Op::kAndi};
  const Op op = kOps[funct3];
  if (op == Op::kSrli && funct7 == 0x20) return Op::kSrai;
  return (op == Op::kSlli || op == Op::kSrli) && funct7 != 0 ? kNone : op;
}

Op register_op(std::uint32_t funct3, std::uint32_t funct7) {
  constexpr std::array kOps{Op::kAdd, Op::kSll, Op::kSlt, Op::kSltu,
                            Op::kXor, Op::kSrl, Op::kOr,  Op::kAnd};
  if (funct7 == 0) return kOps[funct3];
  if (funct7 == 1) return static_cast<Op>(static_cast<std::uint32_t>(Op::kMul) + funct3);
  if (funct7 != 0x20) return kNone;
  return funct3 == 0 ? Op::kSub : funct3 == 5 ? Op::kSra : kNone;
}

Op atomic_op(std::uint32_t funct5, std::uint32_t rs2) {
  constexpr std::array kFirst{Op::kAmoAdd, Op::kAmoSwap, Op::kLr, Op::kSc};
  constexpr std::array kEveryFourth{Op::kAmoAdd, Op::kAmoXor, Op::kAmoOr,   Op::kAmoAnd,
                                    Op::kAmoMin, Op::kAmoMax, Op::kAmoMinu, Op::kAmoMaxu};
  const Op op = funct5 < 4 ? kFirst[funct5] : funct5 % 4 == 0 ? kEveryFourth[funct5 / 4] : kNone;
  return op == Op::kLr && rs2 != 0 ? kNone : op;
}

Op system_op(std::uint32_t bits, std::uint32_t funct3) {
  constexpr std::array kOps{kNone, Op::kCsrrw,  Op::kCsrrs,  Op::kCsrrc,
                            kNone, Op::kCsrrwi, Op::kCsrrsi, Op::kCsrrci};
  switch (bits) {
    case 0x00000073:
      return Op::kEcall;
    case 0x00100073:
      return Op::kEbreak;
    case 0x30200073:
      return Op::kMret;
    case 0x10500073:
      return Op::kWfi;
    default:
      return kOps[funct3];
  }
}

Instruction decode_full(std::uint32_t bits, std::uint32_t pc) {
  constexpr std::array kLoads{Op::kLb, Op::kLh, Op::kLw, kNone, Op::kLbu, Op::kLhu, kNone, kNone};
  constexpr std::array kStores{Op::kSb, Op::kSh, Op::kSw, kNone, kNone, kNone, kNone, kNone};
  constexpr std::array kBranches{Op::kBeq, Op::kBne, kNone,     kNone,
                                 Op::kBlt, Op::kBge, Op::kBltu, Op::kBgeu};
  const Encoding at(bits);
  const std::uint32_t rd = at(11, 7);
  const std::uint32_t rs1 = at(19, 15);
  const std::uint32_t rs2 = at(24, 20);
  const std::uint32_t funct3 = at(14, 12);
  const std::uint32_t immediate = at.sign(31, 11) | at(30, 20);
  switch (at(6, 0)) {
    case 0x03:
      return make(kLoads[funct3], rd, rs1, 0, immediate);
    case 0x0F:
      return make(funct3 == 0   ? Op::kFence
                  : funct3 == 1 ? Op::kFenceI
                                : kNone,
                  0, 0, 0, at(31, 20));
    case 0x13:
      return make(immediate_op(funct3, at(31, 25)), rd, rs1, 0, immediate);
    case 0x17:
      return make(Op::kAddi, rd, 0, 0, pc + at(31, 12, 12));
    case 0x23:
      return make(kStores[funct3], 0, rs1, rs2, at.sign(31, 11) | at(30, 25, 5) | at(11, 7));
    case 0x2F:
      return make(funct3 == 2 ? atomic_op(at(31, 27), rs2) : kNone, rd, rs1, rs2, 0);
    case 0x33:
      return make(register_op(funct3, at(31, 25)), rd, rs1, rs2, 0);
    case 0x37:
      return make(Op::kAddi, rd, 0, 0, at(31, 12, 12));
    case 0x63:
      return make(kBranches[funct3], 0, rs1, rs2,
                  at.sign(31, 12) | at(7, 7, 11) | at(30, 25, 5) | at(11, 8, 1));
    case 0x67:
      return make(funct3 == 0 ? Op::kJalr : kNone, rd, rs1, 0, immediate);
    case 0x6F:
      return make(Op::kJal, rd, 0, 0,
                  at.sign(31, 20) | at(19, 12, 12) | at(20, 20, 11) | at(30, 21, 1));
    case 0x73:
      return make(system_op(bits, funct3), rd, rs1, 0, at(31, 20));
    default:
      return {};
  }
}

Instruction decode_quadrant0(Encoding at) {
  const std::uint32_t low = 8 + at(4, 2);
  const std::uint32_t high = 8 + at(9, 7);
  const std::uint32_t offset = at(5, 5, 6) | at(12, 10, 3) | at(6, 6, 2);
  const std::uint32_t frame = at(10, 7, 6) | at(12, 11, 4) | at(5, 5, 3) | at(6, 6, 2);
  switch (at(15, 13)) {
    case 0:
      return make(frame != 0 ? Op::kAddi : kNone, low, kSp, 0, frame);
    case 2:
      return make(Op::kLw, low, high, 0, offset);
    case 6:
      return make(Op::kSw, 0, high, low, offset);
    default:
      return {};
  }
}

Instruction decode_quadrant1(Encoding at) {
  constexpr std::array kWithImmediate{Op::kSrli, Op::kSrai, Op::kAndi};
  constexpr std::array kWithRegister{Op::kSub, Op::kXor, Op::kOr, Op::kAnd};
  const std::uint32_t rd = at(11, 7);
  const std::uint32_t high = 8 + at(9, 7);
  const std::uint32_t immediate = at.sign(12, 5) | at(6, 2);
  const std::uint32_t funct3 = at(15, 13);
  switch (funct3) {
    case 0:
      return make(Op::kAddi, rd, rd, 0, immediate);
    case 1:
    case 5:
      return make(Op::kJal, funct3 == 1 ? kRa : 0, 0, 0,
                  at.sign(12, 11) | at(8, 8, 10) | at(10, 9, 8) | at(6, 6, 7) | at(7, 7, 6) |
                      at(2, 2, 5) | at(11, 11, 4) | at(5, 3, 1));
    case 2:
      return make(Op::kAddi, rd, 0, 0, immediate);
    case 3:
      if (immediate == 0) return {};
      if (rd != kSp) return make(Op::kAddi, rd, 0, 0, immediate << 12);
      return make(Op::kAddi, kSp, kSp, 0,
                  at.sign(12, 9) | at(4, 3, 7) | at(5, 5, 6) | at(2, 2, 5) | at(6, 6, 4));
    case 4:
      if (at(12, 12) != 0 && at(11, 10) != 2) return {};
      if (at(11, 10) == 3) return make(kWithRegister[at(6, 5)], high, high, 8 + at(4, 2), 0);
      return make(kWithImmediate[at(11, 10)], high, high, 0, immediate);
    default:
      return make(funct3 == 6 ? Op::kBeq : Op::kBne, 0, high, 0,
                  at.sign(12, 8) | at(6, 5, 6) | at(2, 2, 5) | at(11, 10, 3) | at(4, 3, 1));
  }
}

Instruction decode_quadrant2(Encoding at) {
  const std::uint32_t rd = at(11, 7);
  const std::uint32_t rs2 = at(6, 2);
  const bool bit12 = at(12, 12) != 0;
  switch (at(15, 13)) {
    case 0:
      return make(bit12 ? kNone : Op::kSlli, rd, rd, 0, rs2);
    case 2:
      return make(rd != 0 ? Op::kLw : kNone, rd, kSp, 0, at(3, 2, 6) | at(12, 12, 5) | at(6, 4, 2));
    case 4:
      if (rs2 != 0) return make(Op::kAdd, rd, bit12 ? rd : 0, rs2, 0);
      if (rd != 0) return make(Op::kJalr, bit12 ? kRa : 0, rd, 0, 0);
      return make(bit12 ? Op::kEbreak : kNone, 0, 0, 0, 0);
    case 6:
      return make(Op::kSw, 0, kSp, rs2, at(8, 7, 6) | at(12, 9, 2));
    default:
      return {};
  }
}

}  // namespace

Instruction decode(std::uint32_t bits, std::uint32_t pc) {
  switch (bits & 3) {
    case 0:
      return decode_quadrant0(Encoding(bits));
    case 1:
      return decode_quadrant1(Encoding(bits));
    case 2:
      return decode_quadrant2(Encoding(bits));
    default:
      return decode_full(bits, pc);
  }
}

}  // namespace apevp::rv32
