#include "tests/models/cpu/random_stream.h"

#include <array>
#include <cstring>

namespace apevp::rv32::test {
namespace {

// Enough for the longest sequence, and then for a jump away.
constexpr Word kRoom = 48;
constexpr Word kRs1 = 31 << 15;
constexpr Word kRs2 = 31 << 20;
constexpr Word kRd = 31 << 7;

bool is_compressed(Word bits) { return (bits & 3) != 3; }

/// The registers that an instruction may read. Setting one that it does not read does no harm.
std::array<Word, 2> sources_of(Word bits) {
  if (!is_compressed(bits)) return {bits >> 15 & 31, bits >> 20 & 31};
  const Word quadrant = bits & 3;
  const Word funct3 = bits >> 13;
  if (quadrant == 2 && funct3 % 4 == 2) return {kSp, bits >> 2 & 31};
  if (quadrant == 0 || (quadrant == 1 && funct3 >= 4)) {
    return {8 + (bits >> 7 & 7), 8 + (bits >> 2 & 7)};
  }
  return {bits >> 7 & 31, bits >> 2 & 31};
}

}  // namespace

enum Kind { kCompute, kAccess, kAtomic, kBranch, kJump, kIndirect };

struct RandomStream::Form {
  Kind kind;
  Word fixed;
  /// Each is a variant.
  std::vector<Word> variants;
  Word free;
  /// One of these bits must be set.
  Word nonzero = 0;
};

RandomStream::RandomStream(std::uint64_t seed, int forms)
    : random_(seed, "stream"), image_(kBytes), used_(kBytes) {
  constexpr Word kThree = kRd | kRs1 | kRs2;
  constexpr Word kImmediate = 0xFFF00000 | kRd | kRs1;
  constexpr Word kOrdering = 3 << 25;
  // clang-format off
  static const std::vector<Form> kForms{
      {kCompute, 0x13, {0, 0x2000, 0x3000, 0x4000, 0x6000, 0x7000}, kImmediate},  // addi...
      {kCompute, 0x13, {0x1000, 0x5000, 0x40005000}, kThree},                     // slli...
      {kCompute, 0x33, {0, 0x1000, 0x2000, 0x3000, 0x4000}, kThree},              // add...
      {kCompute, 0x33, {0x5000, 0x6000, 0x7000, 0x40000000, 0x40005000}, kThree}, // srl...
      {kCompute, 0x02000033, {0, 0x1000, 0x2000, 0x3000}, kThree},                // mul...
      {kCompute, 0x02004033, {0, 0x1000, 0x2000, 0x3000}, kThree},                // div...
      {kCompute, 0x17, {0, 0x20}, 0xFFFFF000 | kRd},                              // auipc, lui
      {kCompute, 0x0F, {0x0FF00000, 0x03300000, 0x01100000, 0x1000}, 0},          // fences
      {kCompute, 0x34000073, {0x1000, 0x2000, 0x3000, 0x5000, 0x6000, 0x7000}, kRd | kRs1},
      {kAccess, 0x03, {0, 0x1000, 0x2000, 0x4000, 0x5000}, kImmediate, kRs1},     // lb...
      {kAccess, 0x23, {0, 0x1000, 0x2000}, kImmediate, kRs1},                     // sb...
      {kAtomic, 0x202F, {0, 0x08000000, 0x10000000, 0x18000000}, kThree | kOrdering, kRs1},
      {kAtomic, 0x202F, {0x20000000, 0x40000000, 0x60000000}, kThree | kOrdering, kRs1},
      {kAtomic, 0x8000202F, {0, 0x20000000, 0x40000000, 0x60000000}, kThree | kOrdering, kRs1},
      {kBranch, 0x63, {0, 0x1000, 0x4000, 0x5000, 0x6000, 0x7000}, kRs1 | kRs2},  // beq...
      {kJump, 0x6F, {0}, kRd},                                                    // jal
      {kIndirect, 0x67, {0}, kImmediate, kRs1},                                   // jalr
      {kCompute, 0x0000, {0}, 0x1FFC, 0x1FE0},                       // c.addi4spn
      {kCompute, 0x0001, {0, 0x4000}, 0x1FFC},                       // c.addi, c.li
      {kCompute, 0x6001, {0}, 0x1FFC, 0x107C},                       // c.lui
      {kCompute, 0x6101, {0}, 0x107C, 0x107C},                       // c.addi16sp
      {kCompute, 0x8001, {0, 0x400, 0x800, 0x1800}, 0x03FC, 0x7C},   // c.srli, c.srai, c.andi
      {kCompute, 0x8C01, {0, 0x20, 0x40, 0x60}, 0x039C},             // c.sub...
      {kCompute, 0x0002, {0, 0x8000, 0x9000}, 0x0FFC, 0x7C},         // c.slli, c.mv, c.add
      {kAccess, 0x4000, {0, 0x8000}, 0x1FFC},                        // c.lw, c.sw
      {kAccess, 0x4002, {0, 0x8000}, 0x1FFC, kRd},                   // c.lwsp, c.swsp
      {kBranch, 0xC001, {0, 0x2000}, 0x0380},                        // c.beqz, c.bnez
      {kJump, 0x2001, {0, 0x8000}, 0},                               // c.jal, c.j
      {kIndirect, 0x8002, {0, 0x1000}, kRd, kRd},                    // c.jr, c.jalr
  };
  // clang-format on
  for (Word offset = 0; offset < kDataBytes; offset += 4) {
    const Word value = operand();
    std::memcpy(&image_[offset], &value, 4);
  }
  std::memset(used_.data(), 1, kDataBytes + kRoom);
  for (Word number = 1; number < 32; ++number) load(number, operand());
  for (int count = 0; count < forms; ++count) {
    if (!is_free(offset_, kRoom)) jump_to(find_room_anywhere());
    add(kForms[below(kForms.size())]);
  }
}

Word RandomStream::operand() {
  const Word bit = 1U << (below(2) == 0 ? 31 : below(32));
  const std::array<Word, 8> corners{0, 1, ~0U, bit, bit - 1, bit + 1, 0 - bit, below(64)};
  return below(3) == 0 ? static_cast<Word>(random_.next()) : corners[below(corners.size())];
}

void RandomStream::add(const Form& form) {
  Word bits = 0;
  do {
    const Word fields = below(4) == 0 ? operand() : static_cast<Word>(random_.next());
    bits = form.fixed | form.variants[below(form.variants.size())] | (fields & form.free);
  } while (form.nonzero != 0 && (bits & form.nonzero) == 0);
  const bool compressed = is_compressed(bits);
  const auto [first, second] = sources_of(bits);
  if (below(4) != 0) load(second, operand());
  if (form.kind == kAtomic) return add_atomic(bits);
  if (form.kind == kAccess) {
    load(first, kBase + 2048 + below(kDataBytes - 4096 - 4));
    return emit(bits);
  }
  if (form.kind == kIndirect) {
    const Word target = find_room_anywhere();
    const Word immediate = compressed ? 0 : static_cast<std::int32_t>(bits) >> 20;
    load(first, kBase + target - immediate + below(2));
    emit(bits);
    offset_ = target;
    return;
  }
  if (below(4) != 0) load(first, operand());
  if (form.kind == kCompute) return emit(bits);

  const bool branches = form.kind == kBranch;
  const Word target = find_room(branches ? (compressed ? 256 : 4096) : compressed ? 2048 : kBytes);
  if (target == 0) return;
  const auto encode_offset = branches ? (compressed ? compressed_branch_offset : branch_offset)
                                      : (compressed ? compressed_jump_offset : jump_offset);
  emit(bits | encode_offset(target - offset_));
  jump_to(target);
}

// Nothing comes between an `lr` and its `sc`, because what else may break a reservation is open.
void RandomStream::add_atomic(Word bits) {
  constexpr Word kLoadReserved = 2;
  const Word base = sources_of(bits)[0];
  const Word address = kBase + 4 * below(kDataBytes / 4 - 1);
  load(base, address);
  if (bits >> 27 != kLoadReserved) return emit(bits);
  emit(bits & ~kRs2);
  load(base, address + (below(4) == 0 ? 4 : 0));
  emit(sc(below(32), below(32), base));
}

void RandomStream::emit(Word bits) {
  const Word length = is_compressed(bits) ? 2 : 4;
  const Word opcode = bits & 0x7F;
  if (opcode != 0x0F && opcode != 0x2F && opcode != 0x73) plain_.push_back({offset_, length});
  std::memcpy(&image_[offset_], &bits, length);
  std::memset(&used_[offset_], 1, length);
  offset_ += length;
}

void RandomStream::load(Word number, Word value) {
  for (const Word bits : li(number, value)) emit(bits);
}

void RandomStream::jump_to(Word target) {
  emit(jump(static_cast<int>(target - offset_)));
  offset_ = target;
}

bool RandomStream::is_free(Word offset, Word length) const {
  return offset < kBytes - length && std::memchr(&used_[offset], 1, length) == nullptr;
}

Word RandomStream::find_room(Word reach) {
  for (int tries = 0; tries < 8; ++tries) {
    const Word target = offset_ - reach + 2 * below(reach);
    if (target - offset_ + kRoom > 2 * kRoom && is_free(target, kRoom)) return target;
  }
  return 0;
}

Word RandomStream::find_room_anywhere() {
  for (;;) {
    if (const Word target = find_room(kBytes); target != 0) return target;
  }
}

}  // namespace apevp::rv32::test
