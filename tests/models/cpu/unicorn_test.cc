// The hart beside Unicorn's model of a SiFive E31. With --gtest_repeat, each round has new seeds.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unicorn/unicorn.h>

#include <cstring>
#include <numeric>

#include "tests/models/cpu/bare_hart.h"
#include "tests/models/cpu/random_stream.h"

namespace apevp::rv32::test {
namespace {

/// x1 to x31, with the pc in the place of x0.
using State = std::array<Word, 32>;

State state_of(const Hart& hart) {
  State state;
  std::memcpy(state.data(), hart.registers().x.data(), sizeof state);
  state[0] = hart.registers().pc;
  return state;
}

class Unicorn {
 public:
  explicit Unicorn(std::vector<std::uint8_t> image) : memory(std::move(image)) {
    check(uc_open(UC_ARCH_RISCV, UC_MODE_RISCV32, &engine_));
    check(uc_ctl_set_cpu_model(engine_, UC_CPU_RISCV32_SIFIVE_E31));
    check(uc_mem_map_ptr(engine_, kRam, memory.size(), UC_PROT_ALL, memory.data()));
    uc_hook hook = 0;
    check(uc_hook_add(engine_, &hook, UC_HOOK_CODE, reinterpret_cast<void*>(on_code), this, 1, 0));
    check(uc_hook_add(engine_, &hook, UC_HOOK_INTR, reinterpret_cast<void*>(on_trap), this, 1, 0));
    std::iota(numbers_.begin(), numbers_.end(), int{UC_RISCV_REG_X0});
    numbers_[0] = UC_RISCV_REG_PC;
    for (std::size_t index = 0; index < 32; ++index) places_[index] = &state_[index];
  }
  Unicorn(const Unicorn&) = delete;
  ~Unicorn() { uc_close(engine_); }

  /// The state before each instruction, up to the one at `end`, a trap, or `most` of them.
  std::vector<State> run(const State& start, Word end, std::size_t most) {
    state_ = start;
    end_ = end;
    most_ = most;
    trap.reset();
    trace_.clear();
    check(uc_reg_write_batch(engine_, numbers_.data(), places_.data(), 32));
    const uc_err error = uc_emu_start(engine_, start[0], 0, 0, 0);
    if (error == UC_ERR_INSN_INVALID) {
      trap = code_of(Cause::kBreakpoint);  // this is how it reports `ebreak`
    } else {
      check(error);
    }
    return trace_;
  }

  std::vector<std::uint8_t> memory;
  std::optional<Word> trap;

 private:
  static void check(uc_err error) {
    if (error != UC_ERR_OK) throw std::runtime_error(uc_strerror(error));
  }
  static void on_code(uc_engine* engine, std::uint64_t pc, Word /*length*/, Unicorn* self) {
    uc_reg_read_batch(engine, self->numbers_.data(), self->places_.data(), 32);
    self->state_[0] = static_cast<Word>(pc);
    self->trace_.push_back(self->state_);
    if (self->state_[0] == self->end_ || self->trace_.size() == self->most_) uc_emu_stop(engine);
  }
  static void on_trap(uc_engine* engine, Word cause, Unicorn* self) {
    self->trap = cause;
    uc_emu_stop(engine);
  }

  uc_engine* engine_ = nullptr;
  State state_{};
  std::array<int, 32> numbers_{};
  std::array<void*, 32> places_{};
  std::vector<State> trace_;
  Word end_ = 0;
  std::size_t most_ = 0;
};

/// Runs in strides of up to `longest` instructions, and compares after each.
void follow(BareHart& bare, const std::vector<State>& trace, Word longest, Random& random) {
  bare.hart.reset(trace[0][0]);
  const std::uint64_t first = bare.hart.progress().retired;
  for (std::size_t done = 0; done + 1 < trace.size();) {
    const Word from = bare.hart.registers().pc;
    const Event event = bare.run(std::min(1 + random.next() % longest, trace.size() - 1 - done));
    ASSERT_TRUE(event == Event::kTime || event == Event::kFence) << std::hex << "from " << from;
    done = bare.hart.progress().retired - first;
    ASSERT_EQ(state_of(bare.hart), trace[done])
        << fmt::format("from {:#x}, which holds {:#010x}", from, bare.word(from));
  }
}

TEST(HartAgainstUnicorn, RandomStreams) {
  static std::uint64_t seed = 0;
  std::set<Op> executed;
  std::size_t instructions = 0;
  for (int count = 0; count < 150; ++count) {
    SCOPED_TRACE(fmt::format("seed {}", ++seed));
    const RandomStream stream(seed, 300);
    Unicorn unicorn(stream.image());
    const std::vector<State> trace = unicorn.run({stream.entry()}, stream.end(), 100'000);
    ASSERT_EQ(trace.back()[0], stream.end());
    instructions += trace.size() - 1;

    BareHart bare(RandomStream::kBytes);
    std::memcpy(bare.bytes.data(), stream.image().data(), RandomStream::kBytes);
    for (const State& state : trace) executed.insert(decode(bare.word(state[0]), state[0]).op);
    Random random(seed, "strides");
    for (const Word longest : {1, 1, 50}) {
      std::memcpy(bare.bytes.data(), stream.image().data(), RandomStream::kDataBytes);
      ASSERT_NO_FATAL_FAILURE(follow(bare, trace, longest, random));
      ASSERT_EQ(std::memcmp(bare.bytes.data(), unicorn.memory.data(), RandomStream::kDataBytes), 0);
      // Wiped without telling the hart, so that the later passes can come only from its cache.
      for (const auto [offset, length] : stream.plain())
        std::memset(&bare.bytes[offset], 0, length);
    }
  }
  executed.erase(Op::kIllegal);  // the end of each stream
  EXPECT_EQ(executed.size(), static_cast<std::size_t>(Op::kFenceI));
  std::cout << instructions << " instructions compared\n";
}

/// What RV32IMAC lacks, but Unicorn executes whatever its model: floating point, RV64's shifts
/// and its compressed arithmetic, and some reserved compressed encodings.
bool only_unicorn_has(Word bits) {
  struct Pattern {
    Word mask, match;
  };
  static const std::vector<Pattern> kPatterns{
      {0x2003, 0x2000}, {0x2003, 0x2002},          {0xE003, 0x8000}, {0xF003, 0x1002},
      {0xF803, 0x9001}, {0xFC03, 0x9C01},          {0x5F, 0x07},     {0x73, 0x43},
      {0x7F, 0x53},     {0x0200'307F, 0x0200'1013}};
  return std::any_of(kPatterns.begin(), kPatterns.end(), [bits](const Pattern& pattern) {
    return (bits & pattern.mask) == pattern.match;
  });
}

/// Executes each encoding once, with every register pointing at data, and compares what it does.
void compare_one_by_one(const std::vector<Word>& encodings, std::uint64_t seed) {
  constexpr Word kBytes = 3 * kMebibyte;  // the reach of `jal`, on both sides
  constexpr Word kCode = kRam + kMebibyte + 0x10000;
  constexpr Word kDataBytes = 8 * kKibibyte;
  BareHart bare(kBytes);
  Random random(seed, "data");
  // A jump that lands on zeros would not reach Unicorn's hook.
  for (Word offset = kDataBytes; offset < kBytes; offset += 2) bare.bytes[offset] = 1;
  for (Word offset = 0; offset < kDataBytes; ++offset) bare.bytes[offset] = random.next() | 1;
  for (std::size_t index = 0; index < encodings.size(); ++index) {
    const Word bits = encodings[index];
    bare.put(kCode + 8 * index, {length_of(bits) == 2 ? bits | 1 << 16 : bits, 0x9002'9002});
  }
  Unicorn unicorn(bare.bytes);
  State start;
  for (Word& value : start) value = kRam + 2048 + 4 * (random.next() % 1024);
  for (std::size_t index = 0; index < encodings.size(); ++index) {
    start[0] = kCode + 8 * index;
    bare.hart.reset(start[0]);
    for (Word number = 1; number < 32; ++number) bare.hart.set_register(number, start[number]);
    const Event event = bare.run(1);
    const bool traps = event == Event::kUnhandledTrap;
    if (only_unicorn_has(encodings[index])) {
      EXPECT_TRUE(traps && bare.hart.trap()->cause == Cause::kIllegalInstruction)
          << std::hex << encodings[index];
      continue;
    }
    const std::vector<State> trace = unicorn.run(start, 0, 2);
    const bool unicorn_traps = unicorn.trap && trace.size() < 2;
    EXPECT_EQ(traps, unicorn_traps) << std::hex << encodings[index];
    if (traps && unicorn_traps) {
      EXPECT_EQ(code_of(bare.hart.trap()->cause), unicorn.trap) << std::hex << encodings[index];
    } else if (!traps && !unicorn_traps) {
      EXPECT_EQ(state_of(bare.hart), trace.back()) << std::hex << encodings[index];
    }
  }
  EXPECT_EQ(std::memcmp(bare.bytes.data(), unicorn.memory.data(), kBytes), 0);
}

TEST(HartAgainstUnicorn, EveryCompressedEncoding) {
  std::vector<Word> encodings;
  for (Word bits = 0; bits < 0x10000; ++bits) {
    if (bits % 4 != 3) encodings.push_back(bits);
  }
  compare_one_by_one(encodings, 1);
}

TEST(HartAgainstUnicorn, EveryOpcodeAndFunction) {
  static std::uint64_t seed = 0;
  Random random(++seed, "fields");
  std::vector<Word> encodings;
  for (Word opcode = 3; opcode < 0x80; opcode += 4) {
    if (opcode == 0x73) continue;  // which CSRs and modes exist is the core's own choice
    for (Word function = 0; function < 1024; ++function) {
      const Word registers = (random.next() & 0x01FF'8F80) | 1 << 15;
      encodings.push_back(function / 8 << 25 | function % 8 << 12 | registers | opcode);
    }
  }
  compare_one_by_one(encodings, seed);
}

}  // namespace
}  // namespace apevp::rv32::test
