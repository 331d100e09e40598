// The TLB, the firmware and the tables, as the driver sees them.
#include "tests/models/ni/rig.h"

namespace apevp::test {
namespace {

namespace counters = regs::counters;

/// From the doorbell to the completion.
Time time_of(Queue& queue, const regs::Command& entry) {
  run_for(kMicrosecond - now() % kMicrosecond);
  const Time start = now();
  EXPECT_EQ(queue.run({entry}), "ok");
  return queue.completion_times().back() - start;
}

bool draining(Board& board) { return board.read(regs::translation::kStatus) != 0; }

TEST(Translation, AMissAddsTheFirmwaresTimeAtEachEnd) {
  Rig rig;
  Buffer from(rig.near, 64);
  const Buffer to(rig.far, 64);
  const Time both_miss = time_of(rig.sender, put(from, to));
  const Time both_hit = time_of(rig.sender, put(from, to));
  from.invalidate();
  const Time one_misses = time_of(rig.sender, put(from, to));
  EXPECT_EQ(one_misses - both_hit, NiParams{}.miss_time);
  EXPECT_EQ(both_miss - both_hit, 2 * NiParams{}.miss_time);
  EXPECT_EQ(rig.near.read(counters::kTlbMisses), 2U);
  EXPECT_EQ(rig.near.read(counters::kTlbHits), 1U);
  EXPECT_EQ(rig.far.read(counters::kTlbMisses), 1U);
  EXPECT_EQ(rig.far.read(counters::kTlbHits), 2U);
}

TEST(Translation, AHitCostsTheTlbsLatencyAndWithNoTlbOnlyTheFirmwareCounts) {
  NicParams without = nic_params();
  without.ni.tlb_entries = 0;
  Rig rig(nic_params(), without);
  const auto warm_time = [](Board& board, Queue& queue) {
    const Buffer from(board, 64);
    const Buffer to(board, 64);
    time_of(queue, put(from, to));
    return time_of(queue, put(from, to));
  };
  const Time by_tlb = warm_time(rig.near, rig.sender);
  const Time by_firmware = warm_time(rig.far, rig.target);
  EXPECT_EQ(by_firmware - by_tlb, 2 * (without.ni.miss_time - without.ni.tlb_latency));
  EXPECT_EQ(rig.far.read(counters::kTlbMisses), 4U);
  EXPECT_EQ(rig.far.read(counters::kTlbHits), 0U);
}

TEST(Translation, ByTheDriverSparesTheSendersFirmwareAndKeepsTheChecks) {
  NicParams params = nic_params();
  params.ni.send_translation = SendTranslation::kDriver;
  Rig rig(params);
  const Buffer unrelated(rig.near, kPage);
  const Buffer from(rig.near, 3 * kPage, 5);
  const Buffer to(rig.far, 3 * kPage);
  EXPECT_EQ(rig.sender.run({put(from, to)}), "ok");
  EXPECT_EQ(to.contents(), from.contents());
  EXPECT_EQ(rig.near.read(counters::kTlbMisses) + rig.near.read(counters::kTlbHits), 0U);
  EXPECT_EQ(rig.far.read(counters::kTlbMisses), 3U);

  const Buffer of_another_process(rig.near, kPage, 0, 1);
  const ExpectedWarnings warnings{describe(Status::kBadKey), describe(Status::kUnregistered)};
  EXPECT_EQ(rig.sender.run({put(from, to).set(command::kLocalKey, 1), put(of_another_process, to)}),
            "bad_key unregistered");
}

TEST(Translation, EachPageMissesOnceWhateverItsSize) {
  Rig rig;
  const Buffer host(rig.near, 32 * kPage, 1);
  const Buffer gpu(rig.far, host.length, 1, 0, MemoryKind::kGpuBar);
  EXPECT_EQ(rig.sender.run({put(host, gpu), put(host, gpu)}), "ok ok");
  EXPECT_EQ(rig.near.read(counters::kTlbMisses), 33U);
  EXPECT_EQ(rig.far.read(counters::kTlbMisses), 3U);
}

TEST(Translation, ASweepOfOnePageMoreThanTheTlbHoldsAlwaysMisses) {
  NicParams small = nic_params();
  small.ni.tlb_entries = 3;
  NicParams enough = nic_params();
  enough.ni.tlb_entries = 4;
  Rig rig(small, enough);
  const Buffer from(rig.near, 4 * kPage);
  const Buffer to(rig.far, 4 * kPage);
  for (std::uint32_t step = 0; step < 12; ++step) {
    ASSERT_EQ(rig.sender.run({put(from, to)
                                  .set(command::kLength, kPage)
                                  .set(command::kLocalAddress, from.address + step % 4 * kPage)
                                  .set(command::kRemoteAddress, to.address + step % 4 * kPage)}),
              "ok");
  }
  EXPECT_EQ(rig.near.read(counters::kTlbMisses), 12U);
  EXPECT_EQ(rig.far.read(counters::kTlbMisses), 4U);
  EXPECT_EQ(to.contents(), from.contents());
}

class Withdrawal : public testing::TestWithParam<BusKind> {};

TEST_P(Withdrawal, NothingLandsOnceTheBufferHasDrained) {
  Rig rig(nic_params(GetParam()));
  const Buffer from(rig.near, kLong);
  Buffer to(rig.far, kLong);
  const ExpectedWarnings warnings{"refused a put"};
  rig.sender.submit({put(from, to)});
  run_until_written(to);
  to.change(region::kValid, false);
  for (int polls = 0; draining(rig.far); ++polls) ASSERT_LT(polls, 100);
  const Time drained = now();
  EXPECT_EQ(rig.sender.outcomes(), "remote:unregistered");
  EXPECT_LT(to.write_times().back(), drained);
}

INSTANTIATE_TEST_SUITE_P(Ni, Withdrawal, kEveryBus, bus_name);

TEST(Translation, DrainingIsOfTheBufferLastInvalidated) {
  Rig rig;
  Buffer idle(rig.near, kPage);
  Buffer busy(rig.near, kPage);
  EXPECT_EQ(rig.sender.run({bus_test(Opcode::kWriteTest, idle, kPage, 1)}), "ok");
  rig.sender.submit({bus_test(Opcode::kWriteTest, busy, kPage, 50)});
  run_until_written(busy);
  for (int round = 0; round < 2; ++round) {
    busy.invalidate();
    EXPECT_TRUE(draining(rig.near)) << round;
    idle.invalidate();
    EXPECT_FALSE(draining(rig.near)) << round;
  }
  EXPECT_EQ(rig.sender.outcomes(), "ok");
  busy.invalidate();
  EXPECT_FALSE(draining(rig.near));
}

class DuringAMiss : public testing::Test {
 protected:
  static NicParams slow_firmware() {
    NicParams params = nic_params();
    params.ni.miss_time = 30 * kMicrosecond;
    return params;
  }
  DuringAMiss() {
    rig.sender.submit({put(from, to)});
    run_for(15 * kMicrosecond);
    EXPECT_EQ(rig.far.read(counters::kTlbMisses), 1U);
  }

  Rig rig{nic_params(), slow_firmware()};
  Buffer from{rig.near, 64};
  Buffer to{rig.far, 64};
};

TEST_F(DuringAMiss, ABufferThatIsWithdrawnIsNeitherWrittenNorCached) {
  const ExpectedWarnings warnings{"refused a put"};
  to.change(region::kValid, false);
  EXPECT_FALSE(draining(rig.far));
  EXPECT_EQ(rig.sender.outcomes(), "remote:unregistered");
  EXPECT_EQ(rig.sender.run({put(from, to)}), "remote:unregistered");
  EXPECT_TRUE(to.untouched());
}

TEST_F(DuringAMiss, ABufferThatMovesIsWrittenAtItsNewPage) {
  const std::uint32_t new_page = rig.far.pages_used;
  const Buffer new_home(rig.far, 64);
  to.change(region::kFirstPage, new_page);
  EXPECT_EQ(rig.sender.outcomes(), "ok");
  EXPECT_TRUE(to.untouched());
  EXPECT_EQ(new_home.contents(), from.contents());
}

TEST_F(DuringAMiss, AResetIsNotBlamedOnTheFirmware) {
  const ExpectedWarnings warnings{"refused a put"};
  rig.far.write(regs::core::kReset, 1);
  EXPECT_EQ(rig.sender.outcomes(), "remote:unregistered");
  EXPECT_TRUE(to.untouched());
}

TEST_F(DuringAMiss, WithdrawingAnotherBufferCostsNothing) {
  Buffer(rig.far, 64).change(region::kValid, false);
  EXPECT_EQ(rig.sender.outcomes(), "ok");
  EXPECT_EQ(rig.far.read(counters::kTlbMisses), 1U);
}

}  // namespace
}  // namespace apevp::test
