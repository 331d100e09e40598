// How processes, and the stages of one process's commands, share the engines.
#include "tests/models/ni/rig.h"

namespace apevp::test {
namespace {

TEST(Processes, AndGetAnswersShareTheTransmitterByThePacket) {
  NicParams params = nic_params();
  params.ni.message_timeout = kMillisecond;
  Rig rig(params);
  std::deque<Queue> queues;
  std::deque<Buffer> from;
  std::deque<Buffer> to;
  for (std::uint32_t process = 0; process < 4; ++process) {
    if (process > 0) queues.emplace_back(rig.near, process);
    from.emplace_back(rig.near, kLong, 0, process);
    to.emplace_back(rig.far, kLong);
  }
  rig.target.submit({get(to[0], from[0])});
  for (std::size_t i = 1; i < 4; ++i) queues[i - 1].submit({put(from[i], to[i])});
  EXPECT_EQ(rig.target.outcomes(), "ok");
  for (Queue& queue : queues) EXPECT_EQ(queue.outcomes(), "ok");
  // The first to start gains one transmit buffer. Taking turns by the message would cost a quarter.
  const auto span = static_cast<double>(to[0].write_times().back() - to[0].write_times().front());
  for (std::size_t i = 0; i < 4; ++i) {
    EXPECT_TRUE(to[i].contents() == from[i].contents());
    EXPECT_NEAR(to[i].write_times().back(), to[0].write_times().back(), span / 10) << i;
  }
}

TEST(Processes, AShortMessageDoesNotWaitForAnothersLongOne) {
  Rig rig;
  Queue other(rig.near, 1);
  const Buffer from(rig.near, kLong);
  const Buffer to(rig.far, kLong);
  rig.sender.submit({put(from, to)});
  run_until_written(to);
  const Time start = now();
  EXPECT_EQ(other.run({notify(1)}), "ok");
  EXPECT_LT(other.completion_times().at(0) - start,
            (rig.sender.completion_times().at(0) - start) / 4);
}

TEST(Processes, CannotUseEachOthersBuffersEvenWithTheKeyAndAWarmTlb) {
  Rig rig;
  Queue near_other(rig.near, 1);
  const Queue far_other(rig.far, 1);
  const Buffer from(rig.near, 64);
  const Buffer to(rig.far, 64);
  EXPECT_EQ(rig.sender.run({put(from, to)}), "ok");
  const std::vector<Time> writes = to.write_times();
  const ExpectedWarnings warnings{describe(Status::kUnregistered)};
  EXPECT_EQ(near_other.run({put(from, to), get(from, to)}), "unregistered unregistered");
  EXPECT_EQ(rig.sender.run({put(from, to).set(command::kTargetProcess, 1),
                            get(from, to).set(command::kTargetProcess, 1)}),
            "remote:unregistered remote:unregistered");
  EXPECT_TRUE(from.untouched());
  EXPECT_EQ(to.write_times(), writes);
}

TEST(Processes, OneThatFaultsMidMessageLeavesTheOthersRunning) {
  Rig rig;
  Queue other(rig.near, 1);
  const Buffer from(rig.near, kLong);
  const Buffer other_from(rig.near, kLong, 0, 1);
  const Buffer to(rig.far, kLong);
  const Buffer other_to(rig.far, kLong);
  rig.sender.submit({put(from, to)});
  other.submit({put(other_from, other_to)});
  run_until_written(other_to);
  const ExpectedWarnings warnings{"process 1 has faulted"};
  other.write(regs::doorbell::kCommands, 1000);
  EXPECT_EQ(rig.sender.outcomes(), "ok");
  EXPECT_TRUE(to.contents() == from.contents());
  EXPECT_EQ(other.outcomes(), "");
  EXPECT_LT(other_to.write_times().size(), to.write_times().size() / 2);
}

TEST(Processes, OneThatTakesNoCompletionsStopsOnlyItself) {
  NicParams params = nic_params();
  params.ni.completion_backlog = 2;
  Rig rig(params);
  Queue idle(rig.near, 1, 2);
  for (int batch = 0; batch < 3; ++batch) {
    idle.submit(Queue::Commands(4, notify(1)));
    run_to_rest();
  }
  EXPECT_EQ(rig.target.outcomes(), repeated("notified", 8));
  rig.expect_working();
  EXPECT_EQ(idle.outcomes(), repeated("ok", 12));
}

/// The near board is pipelined and the far one is not. Each sends to itself.
class Pipelining : public testing::Test {
 protected:
  static NicParams serial() {
    NicParams params = nic_params();
    params.ni.pipelined = false;
    return params;
  }
  /// With a warm TLB.
  static double time_for(Board& board, Queue& queue, std::size_t count, std::uint32_t length) {
    const Buffer from(board, length);
    const Buffer to(board, length);
    EXPECT_EQ(queue.run({put(from, to)}), "ok");
    EXPECT_TRUE(to.contents() == from.contents());
    const Time start = now();
    EXPECT_EQ(queue.run(Queue::Commands(count, put(from, to))), repeated("ok", count));
    return static_cast<double>(queue.completion_times().back() - start);
  }
  double pipelined(std::size_t count, std::uint32_t length) {
    return time_for(rig.near, rig.sender, count, length);
  }
  double one_by_one(std::size_t count, std::uint32_t length) {
    return time_for(rig.far, rig.target, count, length);
  }

  Rig rig{nic_params(), serial()};
};

TEST_F(Pipelining, DoesNotChangeTheLatencyOfOnePacket) {
  EXPECT_NEAR(pipelined(1, 64), one_by_one(1, 64), 8 * kNanosecond);
}

TEST_F(Pipelining, OverlapsCommands) {
  const double one = pipelined(1, 64);
  EXPECT_LT(pipelined(32, 64), 3 * one);
  // Only the doorbell and the completion's crossing of the bus are not paid each time.
  EXPECT_GT(one_by_one(32, 64), 32 * (one - 3 * BusParams{}.latency));
}

TEST_F(Pipelining, OverlapsThePacketsOfOneMessage) {
  EXPECT_GT(gigabits_per_second(kLong, static_cast<Time>(pipelined(1, kLong))), 22);
  EXPECT_LT(gigabits_per_second(kLong, static_cast<Time>(one_by_one(1, kLong))), 14);
}

}  // namespace
}  // namespace apevp::test
