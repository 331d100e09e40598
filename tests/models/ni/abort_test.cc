// Messages that are cut short: by a time-out, a close, a reset or a disabled board.
#include "tests/models/ni/rig.h"

namespace apevp::test {
namespace {

class Timeouts : public testing::Test {
 protected:
  Rig rig;
  Buffer here{rig.near, kLong};
  Buffer there{rig.far, kLong};
};

TEST_F(Timeouts, ComeOnTimeAndHoldBackLaterCompletions) {
  const ExpectedWarnings warnings{"is for 0x3", describe(Status::kTimeout)};
  const Time start = now();
  EXPECT_EQ(rig.sender.run({notify(3), notify(1)}), "timeout ok");
  EXPECT_GT(rig.sender.completion_times().at(0), start + kTimeout);
  EXPECT_LT(rig.sender.completion_times().at(1), start + kTimeout + 5 * kMicrosecond);
}

TEST_F(Timeouts, SpareCommandsThatOnlyQueueOrTakeLong) {
  for (const regs::Command& entry :
       {put(here, there), get(here, there), bus_test(Opcode::kReadTest, here, kLong, 1)}) {
    const Time start = now();
    EXPECT_EQ(rig.sender.run(Queue::Commands(8, entry)), repeated("ok", 8));
    EXPECT_GT(now() - start, 2 * kTimeout);
  }
}

TEST_F(Timeouts, EndEveryCommandBehindADeadLinkAndLateRepliesCompleteNothing) {
  rig.target.post_receive(there);
  rig.sender.submit({send(here, 1)});
  run_until_written(there);
  rig.cable.set_plugged(false);
  {
    const ExpectedWarnings warnings{describe(Status::kTimeout)};
    EXPECT_EQ(rig.sender.run(Queue::Commands(40, notify(1))), repeated("timeout", 41));
  }
  rig.cable.set_plugged(true);
  EXPECT_EQ(rig.target.outcomes(), "received:aborted");
  EXPECT_EQ(rig.sender.outcomes(), "");
  rig.expect_working();
}

TEST_F(Timeouts, GiveAGetsBufferBackForGood) {
  rig.sender.submit({get(here, there)});
  run_until_written(here);
  rig.cable.set_plugged(false);
  {
    const ExpectedWarnings warnings{describe(Status::kTimeout)};
    EXPECT_EQ(rig.sender.outcomes(), "timeout");
  }
  rig.cable.set_plugged(true);
  EXPECT_EQ(rig.sender.outcomes(), "");
  EXPECT_EQ(rig.far.read(regs::counters::kPacketsSent), kLong / kPage);
  EXPECT_LT(here.write_times().back(), rig.sender.completion_times().at(0));
  rig.expect_working();
}

class MidTransfer : public testing::TestWithParam<bool> {
 protected:
  static NicParams params() {
    NicParams params = nic_params();
    params.ni.pipelined = GetParam();
    params.ni.message_timeout = 5 * kMillisecond;
    return params;
  }
  void start_sending() {
    rig.target.post_receive(there);
    rig.sender.submit({send(here, 1)});
    run_until_written(there);
  }

  Rig rig{params()};
  Buffer here{rig.near, kLong};
  Buffer there{rig.far, kLong};
};

TEST_P(MidTransfer, ClosingTheSenderAbortsTheMessage) {
  start_sending();
  rig.sender.submit(Queue::Commands(30, notify(1)));
  rig.sender.close();
  rig.sender.open();
  rig.expect_working();
  EXPECT_EQ(rig.target.outcomes(), "received:aborted");
}

TEST_P(MidTransfer, ReopeningTheTargetRefusesTheRest) {
  start_sending();
  rig.target.close();
  rig.target.open();
  const Time reopened = now();
  {
    const ExpectedWarnings warnings{"refused a send"};
    EXPECT_EQ(rig.sender.outcomes(), "remote:no_process");
  }
  EXPECT_LT(there.write_times().back(), reopened + 3 * kMicrosecond);
  EXPECT_EQ(rig.target.outcomes(), "");
  rig.expect_working();
}

TEST_P(MidTransfer, ReopeningTheInitiatorOfAGetDropsTheRest) {
  rig.sender.submit({get(here, there)});
  run_until_written(here);
  rig.sender.close();
  rig.sender.open();
  const Time reopened = now();
  rig.expect_working();
  EXPECT_LT(here.write_times().back(), reopened + 3 * kMicrosecond);
}

TEST_P(MidTransfer, ResettingTheSenderAbortsTheMessageAndForgetsItsBuffers) {
  start_sending();
  rig.near.write(regs::core::kReset, 1);
  EXPECT_EQ(rig.target.outcomes(), "received:aborted");
  EXPECT_EQ(rig.sender.outcomes(), "");
  for (const RegisterId id :
       {regs::core::kControl, regs::queue::kControl, regs::translation::kRegionsUsed}) {
    EXPECT_EQ(rig.near.read(id), 0U);
  }
  rig.near.set_enabled(true);
  rig.sender.open();
  rig.expect_working();
  const ExpectedWarnings warnings{describe(Status::kUnregistered)};
  EXPECT_EQ(rig.sender.run({put(here, there)}), "unregistered");
}

TEST_P(MidTransfer, ResettingTheTargetLeavesTheSenderToTimeOut) {
  start_sending();
  {
    const ExpectedWarnings warnings{"core.control.enable is clear", describe(Status::kTimeout)};
    rig.far.write(regs::core::kReset, 1);
    EXPECT_EQ(rig.sender.outcomes(), "timeout");
  }
  EXPECT_EQ(rig.target.outcomes(), "");
  rig.far.set_enabled(true);
  rig.target.open();
  rig.expect_working();
}

TEST_P(MidTransfer, AMessageWithPacketsDroppedFromItsMiddleFails) {
  start_sending();
  const ExpectedWarnings warnings{"core.control.enable is clear", "refused a send"};
  rig.far.set_enabled(false);
  run_for(20 * kMicrosecond);
  rig.far.set_enabled(true);
  EXPECT_EQ(rig.sender.outcomes(), "remote:no_process");
  EXPECT_EQ(rig.target.outcomes(), "received:no_process");
  rig.expect_working();
}

TEST_P(MidTransfer, AGetWithPacketsDroppedFromItsMiddleFails) {
  rig.sender.submit({get(here, there)});
  run_until_written(here);
  const ExpectedWarnings warnings{"core.control.enable is clear", describe(Status::kNoProcess)};
  rig.near.set_enabled(false);
  run_for(20 * kMicrosecond);
  rig.near.set_enabled(true);
  EXPECT_EQ(rig.sender.outcomes(), "no_process");
}

TEST_P(MidTransfer, ASendWhoseEndIsDroppedGivesItsReceiveBack) {
  start_sending();
  const ExpectedWarnings warnings{"core.control.enable is clear", describe(Status::kTimeout)};
  rig.far.set_enabled(false);
  EXPECT_EQ(rig.sender.outcomes(), "timeout");
  rig.far.set_enabled(true);
  EXPECT_EQ(rig.target.outcomes(), "received:no_process");
}

TEST_P(MidTransfer, ClosingStopsABusTest) {
  rig.sender.submit({bus_test(Opcode::kWriteTest, here, 64, ~0U)});
  run_until_written(here);
  rig.sender.close();
  EXPECT_EQ(rig.sender.outcomes(), "");
  here.invalidate();
  EXPECT_EQ(rig.near.read(regs::translation::kStatus), 0U);
}

TEST_P(MidTransfer, ClosingAtAnyMomentLeavesTheRingsAloneOnceNotBusy) {
  const Buffer from(rig.near, 2 * kPage);
  std::size_t found_busy = 0;
  for (Time delay = kNanosecond; delay < 14 * kMicrosecond; delay += 52 * kNanosecond) {
    rig.sender.submit({put(from, there), get(from, there), put(from, there)});
    run_for(delay);
    rig.sender.close();
    for (; rig.sender.status(regs::queue::kStatusBusy); ++found_busy) ASSERT_LT(found_busy, 1000U);
    const std::size_t written = rig.sender.completion_times().size();
    rig.sender.open();
    ASSERT_EQ(rig.sender.run({notify(1, 1)}), "remote:no_process") << delay;
    ASSERT_EQ(rig.sender.completion_times().size(), written + 1) << delay;
  }
  EXPECT_GT(found_busy, 0U);
  rig.expect_working();
}

INSTANTIATE_TEST_SUITE_P(Ni, MidTransfer, testing::Bool(),
                         [](const auto& info) { return info.param ? "pipelined" : "serial"; });

TEST(Reset, ClearsAFault) {
  Rig rig;
  const ExpectedWarnings warnings{"has faulted"};
  rig.sender.write(regs::doorbell::kCompletions, 1);
  EXPECT_TRUE(rig.sender.status(regs::queue::kStatusFaulted));
  rig.near.write(regs::core::kReset, 1);
  EXPECT_FALSE(rig.sender.status(regs::queue::kStatusFaulted));
}

}  // namespace
}  // namespace apevp::test
