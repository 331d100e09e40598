#include "models/packet/secded.h"

namespace apevp {
namespace {

constexpr unsigned kDataBits = regs::header::kEcc.lsb;
constexpr unsigned kHammingBits = 7;
constexpr unsigned kParityBit = kDataBits + kHammingBits;

struct Code {
  std::array<Word, kHammingBits> covers{};
  std::array<std::uint8_t, 128> bit_at_position{};
};

// Data bits take, in order, the Hamming positions that are not powers of two.
constexpr Code make_code() {
  Code code;
  code.bit_at_position[0] = kParityBit;
  unsigned data_bit = 0;
  unsigned check_bit = kDataBits;
  for (unsigned position = 1; position < 128; ++position) {
    const unsigned bit = (position & (position - 1)) == 0 ? check_bit++ : data_bit++;
    code.bit_at_position[position] = static_cast<std::uint8_t>(bit);
    for (unsigned check = 0; check < kHammingBits; ++check) {
      if ((position >> check & 1) != 0) code.covers[check].flip(bit);
    }
  }
  return code;
}

constexpr Code kCode = make_code();

unsigned parity(std::uint64_t bits) { return static_cast<unsigned>(__builtin_parityll(bits)); }

unsigned syndrome(const Word& word) {
  unsigned result = 0;
  for (unsigned check = 0; check < kHammingBits; ++check) {
    const auto& cover = kCode.covers[check].limbs;
    result |= parity((word.limbs[0] & cover[0]) ^ (word.limbs[1] & cover[1])) << check;
  }
  return result;
}

bool odd(const Word& word) { return parity(word.limbs[0] ^ word.limbs[1]) != 0; }

}  // namespace

Word with_ecc(Word header) {
  header.set(regs::header::kEcc, 0);
  header.set(regs::header::kEcc, syndrome(header));
  if (odd(header)) header.flip(kParityBit);
  return header;
}

EccResult correct_header(Word& header) {
  const unsigned position = syndrome(header);
  if (!odd(header)) return position == 0 ? EccResult::kClean : EccResult::kUncorrectable;
  header.flip(kCode.bit_at_position[position]);
  return EccResult::kCorrected;
}

}  // namespace apevp
