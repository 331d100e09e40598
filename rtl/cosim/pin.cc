#include "rtl/cosim/pin.h"

#include <fmt/core.h>

#include <vector>

#include "models/packet/packet_codec.h"

namespace apevp::cosim {

std::string to_hex(const Word& word) {
  return fmt::format("{:016X}_{:016X}", word.limbs[1], word.limbs[0]);
}

std::string difference(const Word& found, const Word& expected) {
  std::vector<unsigned> bits;
  for (unsigned bit = 0; bit < 8 * kWordBytes; ++bit) {
    if (found.test({bit, 1}) != expected.test({bit, 1})) bits.push_back(bit);
  }
  const std::string where = bits.empty()       ? "no bit"
                            : bits.size() == 1 ? fmt::format("bit {}", bits[0])
                                               : fmt::format("{} bits, from {} to {}", bits.size(),
                                                             bits.front(), bits.back());
  return fmt::format("\n  found    {}\n  expected {}\n  differing in {}", to_hex(found),
                     to_hex(expected), where);
}

std::string name_of_word(const Word& header, std::size_t index) {
  const bool extended = header.get<PacketType>(regs::header::kType) != PacketType::kRaw;
  if (index == 0) return "the header";
  if (index == 1 && extended) return "the extension";
  if (index + 1 == words_announced(header)) return "the footer";
  return fmt::format("payload word {}", index - (extended ? 2 : 1));
}

}  // namespace apevp::cosim
