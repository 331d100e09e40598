#pragma once

#include "models/base/random.h"
#include "tests/models/cpu/assembler.h"

namespace apevp::rv32::test {

/// A random program of every RV32IMAC and Zicsr instruction that does not trap. It hops about its
/// memory in both directions, and executes no instruction twice.
class RandomStream {
 public:
  static constexpr Word kBase = 0x8000'0000;
  /// The data comes first, and the code has the rest.
  static constexpr Word kDataBytes = 8 << 10;
  static constexpr Word kBytes = 64 << 10;

  struct Placed {
    Word offset, length;
  };

  RandomStream(std::uint64_t seed, int forms);

  const std::vector<std::uint8_t>& image() const { return image_; }
  Word entry() const { return kBase + kBytes / 2; }
  Word end() const { return kBase + offset_; }
  /// The instructions other than atomics, fences and CSR accesses.
  const std::vector<Placed>& plain() const { return plain_; }

 private:
  struct Form;

  Word below(Word limit) { return static_cast<Word>(random_.next() % limit); }
  Word operand();
  void add(const Form& form);
  void add_atomic(Word bits);
  void emit(Word bits);
  void load(Word number, Word value);
  void jump_to(Word target);
  bool is_free(Word offset, Word length) const;
  /// A free place within `reach` of here, or 0.
  Word find_room(Word reach);
  Word find_room_anywhere();

  Random random_;
  std::vector<std::uint8_t> image_;
  std::vector<std::uint8_t> used_;
  std::vector<Placed> plain_;
  Word offset_ = kBytes / 2;
};

}  // namespace apevp::rv32::test
