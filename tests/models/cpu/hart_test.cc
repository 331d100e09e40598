#include <gmock/gmock.h>

#include "tests/models/cpu/bare_hart.h"

namespace apevp::rv32::test {
namespace {

constexpr Word kData = kRam + 0x2000;
constexpr Word kEnd = kRam + 64 * kKibibyte;
constexpr Word kEnabled = 0x08, kWasEnabled = 0x80, kMachineMode = 0x1800;

struct HartTest : testing::Test, BareHart {
  HartTest() { hart.set_register(kS0, kData); }

  void install(const Code& handler, Word mode = 0) {
    put(kHandler, handler);
    hart.set_csr(kMtvec, kHandler | mode);
  }
  /// Runs a cycle for each instruction.
  Event execute(const Code& code) {
    put(kRam, code);
    return run_from(kRam, code.size());
  }
};

TEST_F(HartTest, AnExceptionSetsItsCsrsAndChangesNothingElse) {
  struct Case {
    Word instruction, address, cause, value;
  };
  install({kMret});
  for (const auto [instruction, address, cause, value] : std::vector<Case>{
           {kEcall, 0, 11, 0},
           {kEbreak, 0, 3, kRam},
           {0xFFFF'9002, 0, 3, kRam},  // c.ebreak
           {0xFFFF'0000, 0, 2, 0},
           {0xFFFF'6000, 0, 2, 0x6000},  // c.flw
           {0xFFFF'FFFF, 0, 2, 0xFFFF'FFFF},
           {0x1020'0073, 0, 2, 0x1020'0073},  // sret
           {csrr(kA0, 0x180), 0, 2, csrr(kA0, 0x180)},
           {csrr(kA0, kTime), 0, 2, csrr(kA0, kTime)},
           {csrw(kMhartid, kZero), 0, 2, csrw(kMhartid, kZero)},
           {csrr(kA0, kCycle) | kA1 << 15, 0, 2, csrr(kA0, kCycle) | kA1 << 15},
           {lr(kA0, kA1), kData + 2, 4, kData + 2},
           {sc(kA0, kA0, kA1), kData + 1, 6, kData + 1},
           {amoadd(kA0, kA0, kA1), kData + 3, 6, kData + 3},
           {lr(kA0, kA1), kDevice, 5, kDevice},
           {amoadd(kA0, kA0, kA1), kDevice, 7, kDevice},
       }) {
    SCOPED_TRACE(testing::Message() << std::hex << instruction);
    hart.set_register(kA0, 77);
    hart.set_register(kA1, address);
    hart.set_csr(kMstatus, kEnabled);
    const Progress before = hart.progress();
    ASSERT_EQ(execute({instruction}), Event::kTime);
    EXPECT_EQ(pc(), kHandler);
    EXPECT_EQ(csr(kMcause), cause);
    EXPECT_EQ(csr(kMtval), value);
    EXPECT_EQ(csr(kMepc), kRam);
    EXPECT_EQ(csr(kMstatus), kMachineMode | kWasEnabled);
    EXPECT_EQ(x(kA0), 77);
    EXPECT_EQ(word(kData), 0);
    EXPECT_EQ(hart.progress().retired, before.retired);
    run(1);
    EXPECT_EQ(pc(), kRam);
    EXPECT_EQ(csr(kMstatus), kMachineMode | kWasEnabled | kEnabled);
  }
}

TEST_F(HartTest, AFetchFaultNamesTheHalfThatIsMissing) {
  install({kMret});
  run_from(kDevice, 1);
  EXPECT_EQ(csr(kMcause), 1);
  EXPECT_EQ(csr(kMtval), kDevice);
  put(kEnd - 4, {kNop << 16 | 1});
  run_from(kEnd - 4, 2);
  EXPECT_EQ(csr(kMepc), kEnd - 2);
  EXPECT_EQ(csr(kMtval), kEnd);
  put(kEnd - 4, {kNop});
  for (int pass = 0; pass < 2; ++pass) {
    run_from(kEnd - 4, 2);
    EXPECT_EQ(csr(kMepc), kEnd);
  }
}

TEST_F(HartTest, AnAccessOutsideItsMemoryIsLeftOpen) {
  install({kMret});
  put(kRam, {lb(kA0, kA1), sb(kA0, kA1), lw(kA0, kA2)});
  hart.set_register(kA1, kRam - 1);
  hart.set_register(kA2, kEnd - 3);
  for (int pass = 0; pass < 2; ++pass) {
    ASSERT_EQ(run_from(kRam, 9), Event::kDevice);
    EXPECT_THAT(hart.access(), testing::FieldsAre(kRam - 1, 1, true, false, testing::_));
    EXPECT_EQ(pc(), kRam);
    hart.finish_access(0x80);
    ASSERT_EQ(run(9), Event::kDevice);
    EXPECT_THAT(hart.access(), testing::FieldsAre(kRam - 1, 1, false, true, 0x80));
    hart.finish_access(std::nullopt);
    EXPECT_EQ(csr(kMcause), 7);
    ASSERT_EQ(run_from(kRam + 8, 9), Event::kDevice);
    hart.finish_access(std::nullopt);
    EXPECT_EQ(csr(kMcause), 5);
    EXPECT_EQ(csr(kMtval), kEnd - 3);
    EXPECT_EQ(x(kA0), 0xFFFF'FF80);
  }
}

TEST_F(HartTest, CsrsKeepOnlyTheirLegalBits) {
  hart.set_register(kA0, ~0U);
  for (const auto& [number, value] : std::vector<std::pair<Word, Word>>{{kMstatus, 0x1888},
                                                                        {kMisa, 0x4000'1105},
                                                                        {kMie, 0x888},
                                                                        {kMip, 0},
                                                                        {kMtvec, 0},
                                                                        {kMepc, ~1U},
                                                                        {kMscratch, ~0U},
                                                                        {kMcountinhibit, 5},
                                                                        {0xB03, 0},
                                                                        {0x7A1, 0}}) {
    ASSERT_EQ(execute({csrw(number, kA0), csrr(kA1, number)}), Event::kTime) << number;
    EXPECT_EQ(x(kA1), value) << number;
  }
}

TEST_F(HartTest, VectoredInterruptsComeInOrderOfPriority) {
  const std::vector<Cause> order{Cause::kExternalInterrupt, Cause::kSoftwareInterrupt,
                                 Cause::kTimerInterrupt};
  install(Code(12, kMret), 1);
  for (const Cause line : order) hart.set_interrupt(line, true);
  hart.set_register(kA0, 0x888);
  execute({csrwi(kMstatus, kEnabled), kNop, csrwi(kMstatus, 0), csrw(kMie, kA0), kNop,
           csrwi(kMstatus, kEnabled)});
  ASSERT_EQ(pc(), kRam + 24) << "both enables are needed";
  for (const Cause line : order) {
    run(1);
    EXPECT_EQ(pc(), kHandler + 4 * code_of(line));
    EXPECT_EQ(csr(kMcause), static_cast<Word>(line));
    EXPECT_EQ(csr(kMepc), kRam + 24);
    hart.set_interrupt(line, false);
    run(1);
  }
  execute({kEcall});
  EXPECT_EQ(pc(), kHandler);
}

TEST_F(HartTest, AnInterruptEndsACachedLoop) {
  install({kMret});
  hart.set_csr(kMie, 0x80);
  hart.set_csr(kMstatus, kEnabled);
  put(kRam, {addi(kA0, kA0, 1), jump(-4)});
  run(5001);
  hart.set_interrupt(Cause::kTimerInterrupt, true);
  run(1);
  EXPECT_EQ(x(kA0), 2501);
  EXPECT_EQ(csr(kMepc), kRam + 4);
}

TEST_F(HartTest, WfiWakesOnAnEnabledLineWhateverMstatusSays) {
  EXPECT_EQ(execute({csrwi(kMie, 8), kWfi, kNop}), Event::kWait);
  EXPECT_EQ(pc(), kRam + 8);
  hart.set_interrupt(Cause::kTimerInterrupt, true);
  EXPECT_FALSE(hart.wakes());
  hart.set_interrupt(Cause::kSoftwareInterrupt, true);
  EXPECT_TRUE(hart.wakes());
  run(1);
  EXPECT_EQ(pc(), kRam + 12);
}

TEST_F(HartTest, CountersCountAndCarry) {
  hart.stall_until(100);
  execute({kNop, csrr(kA0, kCycle), csrr(kA1, kInstret)});
  EXPECT_EQ(x(kA0), 101);
  EXPECT_EQ(x(kA1), 2);
  hart.set_register(kA0, ~0U);
  for (const Word low : {kMcycle, kMinstret}) {
    const Word high = low + 0x80;
    execute({csrw(low, kA0), csrwi(high, 7), csrr(kA1, low), csrr(kA2, high), csrr(kA3, low)});
    EXPECT_EQ(x(kA1), ~0U) << "a write takes the place of the increment";
    EXPECT_EQ(x(kA2), 8);
    EXPECT_EQ(x(kA3), 1);
  }
}

TEST_F(HartTest, EachCounterCanBeInhibited) {
  execute({csrwi(kMcountinhibit, 1), kNop, kNop, csrwi(kMcountinhibit, 4), kNop});
  EXPECT_EQ(csr(kMcycle), 2);
  EXPECT_EQ(csr(kMinstret), 4);
  execute({csrwi(kMinstret, 20), kNop, csrwi(kMcountinhibit, 0), kNop});
  EXPECT_EQ(csr(kMinstret), 21);
  EXPECT_EQ(hart.progress().retired, 9);
}

TEST_F(HartTest, ADebuggerWritesOneHalfOfACounter) {
  hart.set_csr(kMcycle, 5);
  EXPECT_EQ(csr(kMcycleh), 0);
  hart.set_csr(kMcycleh, 6);
  EXPECT_EQ(csr(kMcycle), 5);
}

TEST(Hart, AWriteFromOutsideBreaksOnlyTheReservationThatItTouches) {
  const std::array<std::uint8_t, 16> zeros{};
  for (const Word base : {kRam, 0U}) {
    for (const Word reserved : {0, 8}) {
      for (Word first = 0; first < 16; ++first) {
        for (Word length = 1; first + length <= 16; ++length) {
          BareHart bare(256, base);
          bare.put(base + 64, li(kA1, base + reserved) + Code{lr(kA0, kA1), sc(kA0, kA1, kA1)});
          bare.run_from(base + 64, 3);
          bare.write(base + first, zeros.data(), length);
          bare.run(1);
          const bool touched = first < reserved + 4 && first + length > reserved;
          ASSERT_EQ(bare.x(kA0), touched) << base << " " << first << " " << length;
          ASSERT_EQ(bare.word(base + reserved), touched ? 0 : base + reserved);
        }
      }
    }
  }
}

TEST_F(HartTest, ATrapBreaksAReservation) {
  install({sc(kA0, kS0, kS0)});
  execute({lr(kA0, kS0), kEcall, kNop});
  EXPECT_EQ(x(kA0), 1);
}

/// Changes each byte of a cached instruction in turn, by a word whose other bytes miss it or not.
void expect_rewrites_seen(BareHart& bare, Word place, Word writer) {
  const Word original = lui(kA0, 0x1111'1000);
  const std::array changed{original ^ 0x80, original ^ 0x2000, original ^ 0x40'0000,
                           original ^ 0x4000'0000};
  const Word last = bare.base + bare.bytes.size() - 4;
  for (const bool outside : {false, true}) {
    for (int shift = -3; shift <= 3; ++shift) {
      const Word address = place + shift;
      if (address < bare.base || address > last) continue;
      const Word wanted = changed[shift < 0 ? shift + 3 : shift];
      bare.put(place, {wanted});
      const Word patch = bare.word(address);
      bare.put(place, {original});
      bare.run_from(place, 1);
      if (outside) {
        bare.put(address, {patch});
      } else {
        bare.hart.set_register(kT0, patch);
        bare.hart.set_register(kT1, address);
        bare.run_from(writer, 1);
      }
      const Word rd = wanted >> 7 & 31;
      bare.hart.set_register(rd, 0);
      bare.run_from(place, 1);
      ASSERT_EQ(bare.x(rd), wanted & ~0xFFFU) << std::hex << place << " by " << address;
    }
  }
}

TEST(Hart, SeesWritesIntoCodeAtEachEdgeOfItsCache) {
  constexpr Word kBytes = 512 * kKibibyte;
  constexpr Word kWriter = kRam + kBytes / 2;
  constexpr Word kReach = 64 * kKibibyte;  // of the first stretch
  for (const Word edge : {kRam, kWriter - kReach, kWriter + kReach, kRam + kBytes}) {
    for (Word place = edge - 6; place <= edge + 4; place += 2) {
      if (place < kRam || place > kRam + kBytes - 4) continue;
      BareHart bare(kBytes);
      bare.put(kWriter, {sw(kT0, kT1)});
      bare.run_from(kWriter, 1);
      expect_rewrites_seen(bare, place, kWriter);
    }
  }
}

TEST_F(HartTest, ALoopRewritesItsNextInstruction) {
  hart.set_register(kS0, kRam);
  hart.set_register(kT0, addi(kA0, kA0, 0));
  hart.set_register(kT1, 1 << 20);
  put(kRam, {encode(0x33, kT0, kT0, kT1), sw(kT0, kS0, 8), kNop, jump(-12)});
  run(400);
  EXPECT_EQ(x(kA0), 5050);
}

TEST(Hart, RunsCodeThatIsFarApart) {
  BareHart bare(4 * kMebibyte);
  const Word middle = kRam + 2 * kMebibyte;
  bare.put(middle, {addi(kA0, kA0, 1), jump(0xF'FFFC)});
  bare.put(middle + kMebibyte, Code{addi(kA0, kA0, 1)} + li(kT0, kRam) + Code{jr(kT0)});
  bare.put(kRam, Code{addi(kA0, kA0, 1)} + li(kT0, middle) + Code{jr(kT0)});
  EXPECT_EQ(bare.run_from(middle, 100), Event::kTime);
  EXPECT_EQ(bare.x(kA0), 30);
  EXPECT_EQ(bare.pc(), middle);
}

TEST_F(HartTest, ATrapWithoutAHandlerIsNotTaken) {
  for (const Word vector : {0U, kHandler}) {
    hart.set_csr(kMtvec, vector);
    ASSERT_EQ(execute({kNop, amoadd(kA0, kA0, kZero)}), Event::kUnhandledTrap);
    EXPECT_EQ(hart.trap().value().text(),
              "store access fault at address 0x00000000, pc 0x80000004");
    EXPECT_EQ(pc(), kRam + 4);
    EXPECT_EQ(csr(kMcause), 0);
  }
}

TEST_F(HartTest, AHandlerThatAlwaysFaultsReportsTheFirstTrap) {
  const Code faulting{addi(kSp, kSp, -64), amoadd(kZero, kZero, kSp)};
  put(kHandler + 0x800, faulting);
  put(kRam, {kEcall});
  for (const Code& handler : {faulting, Code{jump(0x800)}}) {
    hart.reset(kRam);
    install(handler);
    ASSERT_EQ(run(10'000), Event::kUnhandledTrap);
    EXPECT_EQ(hart.trap().value().text(), "environment call (ecall), pc 0x80000000");
  }
}

TEST_F(HartTest, TrapsThatAreHandledMayGoOnForEver) {
  put(kRam, {kEcall});
  for (const Code& handler : {Code{kMret}, Code{jump(-0x1000)}, Code{kNop, jump(-0x1004)}}) {
    install(handler);
    EXPECT_EQ(run_from(kRam, 10'000), Event::kTime);
  }
}

TEST_F(HartTest, ABreakpointStopsCachedCodeBeforeItsInstruction) {
  put(kRam, {addi(kA0, kA0, 1), addi(kA1, kA1, 1), jump(-8)});
  run(30);
  hart.set_debug_points({{kRam + 4}, {}});
  for (int again = 0; again < 2; ++again) EXPECT_EQ(run(30), Event::kBreakpoint);
  EXPECT_EQ(hart.progress().cycles, 31);
  hart.set_debug_points({});
  EXPECT_EQ(run(30), Event::kTime);
  EXPECT_EQ(x(kA1), 20);
}

TEST_F(HartTest, AWatchpointStopsAccessesOfItsKindThatOverlapIt) {
  put(kRam, {lw(kA0, kS0), sw(kS0, kS0), jump(-8)});
  run(30);
  for (const bool writes : {false, true}) {
    for (int offset = -3; offset <= 5; ++offset) {
      put(kData, {0});
      hart.set_debug_points({{}, {{kData + offset, 2, !writes, writes}}});
      const bool overlaps = offset > -2 && offset < 4;
      EXPECT_EQ(run_from(kRam, 3), overlaps ? Event::kWatchpoint : Event::kTime) << offset;
      EXPECT_EQ(pc(), overlaps && writes ? kRam + 4 : kRam);
      EXPECT_EQ(word(kData), overlaps ? 0 : kData);
    }
  }
}

TEST(Hart, ReportsEachStoreToTheTriggerFarFromItsCode) {
  BareHart bare(kMebibyte);
  const Word trigger = kRam + kMebibyte - 64;
  bare.hart.set_trigger(trigger);
  bare.hart.set_register(kS0, trigger);
  bare.put(kRam, {addi(kA0, kA0, 1), lw(kA1, kS0), sw(kA0, kS0, 4), sw(kA0, kS0), jump(-16)});
  for (Word turn = 1; turn < 5; ++turn) {
    ASSERT_EQ(bare.run(100), Event::kTrigger);
    EXPECT_EQ(bare.hart.access().value, turn);
    EXPECT_EQ(bare.word(trigger), turn);
  }
}

TEST_F(HartTest, TheTriggerHearsWhatAnAtomicStores) {
  hart.set_trigger(kData);
  hart.set_register(kA1, 2);
  put(kData, {40});
  EXPECT_EQ(execute({sc(kA0, kA1, kS0)}), Event::kTime);
  EXPECT_EQ(execute({amoadd(kA0, kA1, kS0)}), Event::kTrigger);
  EXPECT_EQ(hart.access().value, 42);
}

TEST_F(HartTest, SpinsOnlyInLoopsThatChangeNothing) {
  hart.set_trigger(kData + 64);
  for (const auto& [body, spins] : std::vector<std::pair<Code, bool>>{
           {{}, true},
           {{lw(kA0, kS0), csrr(kA1, kMip), kPause}, true},
           {{sw(kS0, kS0), sw(kZero, kS0)}, true},
           {Code(700, kNop), true},
           {{addi(kA0, kA0, 1)}, false},
           {{lw(kA0, kS0), addi(kA0, kA0, 1), sw(kA0, kS0), addi(kA0, kZero, 0)}, false},
           {{csrr(kA0, kMscratch), addi(kA0, kA0, 1), csrw(kMscratch, kA0), lui(kA0, 0)}, false},
           {{csrr(kZero, kCycle)}, false},
           {{sw(kZero, kS0, 64)}, false},
       }) {
    put(kRam, body + Code{jump(-4 * static_cast<int>(body.size()))});
    hart.set_pc(kRam);
    const std::uint64_t end = 3 * hart.progress().cycles / 2 + 20'000;
    while (hart.progress().cycles < end && !hart.spinning()) hart.run(hart.progress().cycles + 100);
    EXPECT_EQ(hart.spinning(), spins) << testing::PrintToString(body);
  }
}

}  // namespace
}  // namespace apevp::rv32::test
