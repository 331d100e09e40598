// Arming, coalescing and MSI-X.
#include "tests/models/ni/rig.h"

namespace apevp::test {
namespace {

using regs::queue::kStatusArmed;

class Interrupts : public testing::Test {
 protected:
  static constexpr std::uint32_t kVector = 2;
  static constexpr Time kPatience = 50 * kMicrosecond;
  /// More than it takes an interrupt to cross the bus.
  static constexpr double kSlack = 300 * kNanosecond;

  /// Gives `queue` completions, and does not wait for its timer.
  void complete(std::size_t count = 1) {
    const std::size_t expected = queue.completion_times().size() + count;
    rig.sender.submit(Queue::Commands(count, notify(1, kVector)));
    run_for(5 * kMicrosecond);
    EXPECT_EQ(queue.completion_times().size(), expected);
    rig.sender.take();
  }
  std::size_t interrupts() {
    run_for(2 * kMicrosecond);
    return queue.interrupt_times().size();
  }
  std::uint64_t pending() { return rig.far.load(Board::kBar + regs::kNicMsixPending.offset, 8); }
  double delay_from(Time start) {
    run_to_rest();
    return static_cast<double>(queue.interrupt_times().at(0) - start);
  }

  Rig rig;
  Queue queue{rig.far, kVector};
};

TEST_F(Interrupts, OneArmingGivesOneWithTheVectorsData) {
  complete();
  queue.take();
  EXPECT_FALSE(queue.status(kStatusArmed));
  queue.arm();
  EXPECT_TRUE(queue.status(kStatusArmed));
  EXPECT_EQ(interrupts(), 0U);
  complete(3);
  EXPECT_EQ(interrupts(), 1U);
  EXPECT_FALSE(queue.status(kStatusArmed));
  EXPECT_EQ(rig.far.interrupts.accesses.size(), 1U);
  EXPECT_EQ(rig.far.read(regs::counters::kInterrupts), 1U);
  std::uint32_t data = 0;
  rig.far.interrupts.memory.read(4 * kVector, reinterpret_cast<std::uint8_t*>(&data), 4);
  EXPECT_EQ(data, 0xD000 + kVector);
}

TEST_F(Interrupts, AMaskedVectorStaysPendingAndFiresOnceWhenUnmasked) {
  rig.far.route_vector(kVector, /*masked=*/true);
  for (int round = 0; round < 2; ++round) {
    queue.arm();
    complete();
  }
  EXPECT_EQ(interrupts(), 0U);
  EXPECT_EQ(pending() >> kVector & 1, 1U);
  rig.far.route_vector(kVector);
  EXPECT_EQ(interrupts(), 1U);
  EXPECT_EQ(pending() >> kVector & 1, 0U);
  rig.far.route_vector(kVector);
  EXPECT_EQ(interrupts(), 1U);
}

TEST_F(Interrupts, TheFunctionMaskHoldsEveryVectorAndLiftsNoOtherMask) {
  rig.far.set_msix_control(Board::kMsixEnable | Board::kFunctionMask);
  rig.far.route_vector(0, /*masked=*/true);
  rig.target.arm();
  queue.arm();
  EXPECT_EQ(rig.sender.run({notify(1, 0), notify(1, kVector)}), "ok ok");
  rig.far.route_vector(kVector);
  EXPECT_EQ(pending() & 0xF, 1U | 1U << kVector);
  EXPECT_EQ(interrupts(), 0U);
  rig.far.set_msix_control(Board::kMsixEnable);
  EXPECT_EQ(interrupts(), 1U);
  EXPECT_EQ(pending() & 0xF, 1U);
  EXPECT_TRUE(rig.target.interrupt_times().empty());
}

TEST_F(Interrupts, NoneIsSentOrKeptWhileMsixIsDisabled) {
  rig.far.set_msix_control(0);
  queue.arm();
  complete();
  rig.far.set_msix_control(Board::kMsixEnable);
  EXPECT_EQ(interrupts(), 0U);
  queue.arm();
  EXPECT_EQ(interrupts(), 1U);
}

TEST_F(Interrupts, CoalesceByCount) {
  queue.coalesce(3, kPatience);
  queue.arm();
  complete(2);
  EXPECT_EQ(interrupts(), 0U);
  complete();
  EXPECT_EQ(interrupts(), 1U);
  run_for(2 * kPatience);
  EXPECT_EQ(interrupts(), 1U);
}

TEST_F(Interrupts, CoalesceByTimeFromTheFirstCompletion) {
  queue.coalesce(3, kPatience);
  queue.arm();
  run_for(2 * kPatience);
  complete();
  complete();
  EXPECT_NEAR(delay_from(queue.completion_times().at(0)), kPatience, kSlack);
}

TEST_F(Interrupts, ArmingLateDoesNotRestartTheTime) {
  queue.coalesce(3, kPatience);
  complete();
  run_for(kPatience / 2);
  queue.arm();
  EXPECT_NEAR(delay_from(queue.completion_times().at(0)), kPatience, kSlack);
}

TEST_F(Interrupts, ArmingAfterTheTimeHasPassedFiresAtOnce) {
  queue.coalesce(3, kPatience);
  complete();
  run_for(2 * kPatience);
  queue.arm();
  EXPECT_EQ(interrupts(), 1U);
}

TEST_F(Interrupts, TheTimeIsThatOfTheOldestCompletionNotTaken) {
  queue.coalesce(3, kPatience);
  queue.arm();
  complete();
  complete();
  queue.write(regs::doorbell::kCompletions, 1);
  EXPECT_NEAR(delay_from(queue.completion_times().at(1)), kPatience, kSlack);
}

TEST_F(Interrupts, TakingEveryCompletionStopsTheTimeAndStaysArmed) {
  queue.coalesce(3, kPatience);
  queue.arm();
  complete();
  queue.take();
  run_for(2 * kPatience);
  EXPECT_EQ(interrupts(), 0U);
  EXPECT_TRUE(queue.status(kStatusArmed));
}

TEST_F(Interrupts, ClosingDisarms) {
  queue.coalesce(3, kPatience);
  queue.arm();
  complete();
  queue.close();
  run_for(2 * kPatience);
  EXPECT_EQ(interrupts(), 0U);
  EXPECT_FALSE(queue.status(kStatusArmed));
}

TEST_F(Interrupts, ALinkEventUsesTheVectorAfterTheProcesses) {
  const std::uint32_t vector = rig.far.params.ni.processes;
  rig.far.route_vector(vector);
  rig.far.write(regs::core::kLinkEvents, 0x3F);
  EXPECT_EQ(rig.far.read(regs::core::kLinkEvents), 0U);
  run_to_rest();
  const std::size_t before = rig.far.interrupts_on(vector).size();
  rig.cable.set_plugged(false);
  run_to_rest();
  EXPECT_EQ(rig.far.interrupts_on(vector).size(), before + 1);
  EXPECT_EQ(rig.far.read(regs::core::kLinkEvents), 0b10U);
}

class Rearming : public testing::TestWithParam<BusKind> {};

TEST_P(Rearming, LosesNoWakeUpWhicheverCycleTheCompletionComesIn) {
  Rig rig(nic_params(GetParam()));
  const Time cycle = Clock::of(NiParams{}.clock).period;
  std::size_t rounds = 0;
  std::size_t armed_after_landing = 0;
  for (const bool masked : {false, true}) {
    for (Time delay = cycle; delay < 2 * kMicrosecond; delay += cycle) {
      rig.far.route_vector(0, masked);
      rig.sender.submit({notify(1)});
      run_for(delay);
      if (rig.target.completion_times().size() > rounds) ++armed_after_landing;
      rig.target.arm();
      ASSERT_EQ(rig.sender.outcomes(), "ok");
      ASSERT_EQ(rig.target.interrupt_times().size(), masked ? rounds : rounds + 1) << delay;
      rig.far.route_vector(0);
      ASSERT_EQ(rig.target.outcomes(), "notified");
      ASSERT_EQ(rig.target.interrupt_times().size(), ++rounds) << delay;
    }
  }
  EXPECT_GT(armed_after_landing, 0U);
  EXPECT_LT(armed_after_landing, rounds / 2);
}

// On AXI and AHB the NIC hears that an entry was taken before it hears that it was written.
TEST_P(Rearming, AtTheMomentOfTakingWaitsForTheNextCompletion) {
  Rig rig(nic_params(GetParam()));
  rig.sender.submit({notify(1)});
  for (int polls = 0; rig.target.take().empty(); ++polls) {
    ASSERT_LT(polls, 10'000);
    run_for(kNanosecond);
  }
  rig.target.arm();
  EXPECT_EQ(rig.sender.outcomes(), "ok");
  EXPECT_EQ(rig.target.interrupt_times().size(), 0U);
  EXPECT_EQ(rig.sender.run({notify(1)}), "ok");
  EXPECT_EQ(rig.target.interrupt_times().size(), 1U);
}

INSTANTIATE_TEST_SUITE_P(Ni, Rearming, kEveryBus, bus_name);

}  // namespace
}  // namespace apevp::test
