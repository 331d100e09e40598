// Transfers that succeed: their bytes, their completions and their order.
#include "tests/models/ni/rig.h"

namespace apevp::test {
namespace {

class Transfers : public testing::TestWithParam<BusKind> {
 protected:
  Rig rig{nic_params(GetParam())};
};

void expect_no_request_over_a_page_edge(const Board& board) {
  ASSERT_FALSE(board.dma_checker.requests.empty());
  for (const ProtocolChecker::Request& request : board.dma_checker.requests) {
    ASSERT_LE(request.address % kPage + request.length, kPage) << std::hex << request.address;
  }
}

TEST_P(Transfers, MoveEveryLengthBetweenUnalignedBuffersOnScatteredPages) {
  const std::array<std::uint32_t, 8> offsets{0, 1, 2, 3, 4092, 4093, 4094, 4095};
  for (const std::uint32_t length : {0, 1, 5, 4096, 4097}) {
    for (const std::uint32_t near_offset : offsets) {
      const Buffer source(rig.near, length, near_offset);
      for (const std::uint32_t far_offset : offsets) {
        SCOPED_TRACE(fmt::format("{} bytes from {} to {}", length, near_offset, far_offset));
        const Buffer put_to(rig.far, length, far_offset);
        const Buffer sent_to(rig.far, length, far_offset);
        const Buffer got(rig.near, length, near_offset);
        rig.target.post_receive(sent_to);
        ASSERT_EQ(rig.sender.run({put(source, put_to), send(source, 1), get(got, put_to)}),
                  "ok ok ok");
        ASSERT_EQ(rig.target.outcomes(), "received");
        for (const Buffer* copy : {&put_to, &sent_to, &got}) {
          ASSERT_EQ(copy->contents(), source.contents());
        }
      }
    }
  }
  expect_no_request_over_a_page_edge(rig.near);
  expect_no_request_over_a_page_edge(rig.far);
}

TEST_P(Transfers, UseRingsWhoseEntriesStraddleAPageEdge) {
  Queue sender(rig.near, 1, 2, kPage - 8);
  Queue target(rig.far, 1, 2, kPage - 8);
  const Buffer from(rig.near, 100, 0, 1);
  const Buffer to(rig.far, 100, 0, 1);
  target.post_receive(to);
  EXPECT_EQ(sender.run({send(from, 1, 1), notify(1, 1)}), "ok ok");
  EXPECT_EQ(target.outcomes(), "received notified");
  EXPECT_EQ(to.contents(), from.contents());
  expect_no_request_over_a_page_edge(rig.near);
  expect_no_request_over_a_page_edge(rig.far);
}

TEST_P(Transfers, CrossAGpuPageEdgeByTheBarAndByPeerReads) {
  rig.far.write(regs::core::kPeerMailbox,
                address_map::kGpuRegisters.offset + regs::kGpuMailbox.offset);
  rig.far.write(regs::core::kPeerReply, Board::kBar + regs::kNicPeerReply.offset);
  for (const MemoryKind memory : {MemoryKind::kGpuBar, MemoryKind::kGpuPeer}) {
    const Buffer from(rig.near, 20 * kPage + 1, 3);
    const Buffer gpu(rig.far, from.length, 0xFFFD, 0, memory);
    const Buffer back(rig.near, from.length, 4094);
    EXPECT_EQ(rig.sender.run({put(from, gpu), get(back, gpu)}), "ok ok");
    EXPECT_EQ(back.contents(), from.contents());
  }
}

TEST_P(Transfers, KeepTheBaseProtocolUnderTrafficBothWays) {
  const Buffer near_source(rig.near, kLong, 1);
  const Buffer far_source(rig.far, kLong, 2);
  const Buffer put_far(rig.far, kLong, 3);
  const Buffer put_near(rig.near, kLong, 4);
  const Buffer got_near(rig.near, kLong, 5);
  const Buffer got_far(rig.far, kLong, 6);
  rig.sender.submit({get(got_near, far_source), put(near_source, put_far)});
  EXPECT_EQ(rig.target.run({get(got_far, near_source), put(far_source, put_near)}), "ok ok");
  EXPECT_EQ(rig.sender.outcomes(), "ok ok");
  EXPECT_TRUE(put_far.contents() == near_source.contents());
  EXPECT_TRUE(got_far.contents() == near_source.contents());
  EXPECT_TRUE(put_near.contents() == far_source.contents());
  EXPECT_TRUE(got_near.contents() == far_source.contents());
  EXPECT_GT(rig.near.dma_checker.most_open, 1U) << "the checker saw no overlap";
}

TEST_P(Transfers, ReachTheirOwnNode) {
  const Buffer from(rig.near, 3 * kPage);
  const Buffer to(rig.near, 3 * kPage, 9);
  const Buffer back(rig.near, 3 * kPage, 17);
  EXPECT_EQ(rig.sender.run({put(from, to), get(back, to)}), "ok ok");
  EXPECT_EQ(back.contents(), from.contents());
  EXPECT_EQ(rig.near.read(regs::link::kPacketsSent), 0U);
}

INSTANTIATE_TEST_SUITE_P(Ni, Transfers, kEveryBus, bus_name);

class SlowBus : public testing::TestWithParam<BusKind> {
 protected:
  static NicParams slow() {
    NicParams params = nic_params(GetParam());
    params.bus.latency = 2 * kMicrosecond;
    params.bus.tags = 2;
    params.ni.message_timeout = 10 * kMillisecond;
    return params;
  }
  static void expect_data_then_completion_then_interrupt(const Buffer& data, const Queue& queue) {
    ASSERT_FALSE(data.untouched() || queue.completion_times().empty() ||
                 queue.interrupt_times().empty());
    EXPECT_LT(data.write_times().back(), queue.completion_times().back());
    EXPECT_LT(queue.completion_times().back(), queue.interrupt_times().back());
  }

  Rig rig{slow()};
};

TEST_P(SlowBus, DataLandsBeforeItsCompletionAndThatBeforeItsInterrupt) {
  const Buffer source(rig.near, 3 * kPage + 1, 5);
  const Buffer put_to(rig.far, source.length, 4093);
  const Buffer sent_to(rig.far, source.length);
  const Buffer got(rig.near, source.length);

  rig.target.arm();
  EXPECT_EQ(rig.sender.run({put(source, put_to).set(command::kNotify, true)}), "ok");
  EXPECT_EQ(rig.target.outcomes(), "put_arrived");
  expect_data_then_completion_then_interrupt(put_to, rig.target);

  rig.target.post_receive(sent_to);
  rig.target.arm();
  EXPECT_EQ(rig.sender.run({send(source, 1)}), "ok");
  expect_data_then_completion_then_interrupt(sent_to, rig.target);

  rig.sender.arm();
  EXPECT_EQ(rig.sender.run({get(got, put_to)}), "ok");
  expect_data_then_completion_then_interrupt(got, rig.sender);
}

TEST_P(SlowBus, ANotifyFollowsThePutBeforeItThroughItsTlbMisses) {
  const Buffer from(rig.near, 8 * kPage);
  const Buffer to(rig.far, 8 * kPage);
  rig.target.arm();
  EXPECT_EQ(rig.sender.run({put(from, to), notify(1)}), "ok ok");
  expect_data_then_completion_then_interrupt(to, rig.target);
}

TEST_P(SlowBus, RingsOfFourEntriesWrapThreeTimes) {
  Queue sender(rig.near, 1, 2);
  Queue target(rig.far, 1, 2);
  std::uint32_t sent = 0;
  // Batches of three start at every slot, and some run over the end of the ring.
  for (int batch = 0; batch < 5; ++batch) {
    std::deque<Buffer> from;
    std::deque<Buffer> to;
    Queue::Commands commands;
    for (std::uint32_t i = 0; i < 3; ++i) {
      target.post_receive(to.emplace_back(rig.far, 64, 0, 1), sent + i);
      commands.push_back(
          send(from.emplace_back(rig.near, 64, 0, 1), 1, 1).set(command::kImmediate, sent + i));
    }
    sender.submit(commands);
    const std::vector<regs::Completion> done = sender.drain();
    const std::vector<regs::Completion> received = target.drain();
    ASSERT_EQ(done.size(), 3U);
    ASSERT_EQ(received.size(), 3U);
    for (std::uint32_t i = 0; i < 3; ++i, ++sent) {
      EXPECT_EQ(done[i].get(completion::kImmediate), sent);
      EXPECT_EQ(received[i].get(completion::kImmediate), sent);
      EXPECT_EQ(received[i].get(completion::kTag), sent);
      EXPECT_EQ(to[i].contents(), from[i].contents());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Ni, SlowBus, kEveryBus, bus_name);

TEST(Completions, DescribeTheMessageAtBothEnds) {
  Rig rig;
  Queue sender(rig.near, 2);
  Queue target(rig.far, 3);
  const Buffer from(rig.near, 5000, 1, 2);
  const Buffer to(rig.far, 6000, 2, 3);
  target.post_receive(to, 77);
  sender.submit({send(from, 1, 3).set(command::kImmediate, 0xFEED)});
  auto common = regs::Completion{}
                    .set(completion::kLength, 5000)
                    .set(completion::kImmediate, 0xFEED)
                    .set(completion::kPhase, true);
  EXPECT_EQ(sender.drain(), std::vector{regs::Completion(common)
                                            .set(completion::kKind, regs::EventKind::kDone)
                                            .set(completion::kAddress, from.address)
                                            .set(completion::kKey, from.key)
                                            .set(completion::kPeer, 1)
                                            .set(completion::kPeerProcess, 3)
                                            .set(completion::kRemote, true)});
  EXPECT_EQ(target.drain(), std::vector{common.set(completion::kKind, regs::EventKind::kReceived)
                                            .set(completion::kAddress, to.address)
                                            .set(completion::kKey, to.key)
                                            .set(completion::kTag, 77)
                                            .set(completion::kPeerProcess, 2)});
}

TEST(Completions, OfAPutReachTheTargetOnlyIfAskedForOrWatched) {
  Rig rig;
  const Buffer from(rig.near, 2 * kPage);
  Buffer to(rig.far, 2 * kPage);
  EXPECT_EQ(rig.sender.run({put(from, to)}), "ok");
  EXPECT_EQ(rig.target.outcomes(), "");
  to.change(region::kWatch, true);
  EXPECT_EQ(rig.sender.run({put(from, to), put(from, to).set(command::kNotify, true)}), "ok ok");
  const std::vector<regs::Completion> arrivals = rig.target.drain();
  ASSERT_EQ(arrivals.size(), 2U);
  EXPECT_FALSE(arrivals[0].test(completion::kNotify));
  EXPECT_TRUE(arrivals[1].test(completion::kNotify));
}

TEST(Completions, ThatDoNotFitTheRingWaitInOrderAndOverwriteNothing) {
  Rig rig;
  Queue target(rig.far, 1, 2);
  Queue::Commands commands;
  for (int i = 0; i < 14; ++i) commands.push_back(notify(1, 1).set(command::kImmediate, i));
  EXPECT_EQ(rig.sender.run(commands), repeated("ok", 14));
  EXPECT_EQ(target.completion_times().size(), 4U);
  EXPECT_GE(rig.far.read(regs::counters::kMemoryPeak), 10 * regs::Completion::kBytes);
  const std::vector<regs::Completion> arrivals = target.drain();
  ASSERT_EQ(arrivals.size(), 14U);
  for (std::uint32_t i = 0; i < 14; ++i) EXPECT_EQ(arrivals[i].get(completion::kImmediate), i);
}

TEST(Completions, StayInOrderWhenTagsWrap) {
  Rig rig;
  constexpr std::uint32_t kBatch = 1 << regs::kMaxRingLog2;
  Queue queue(rig.near, 1, regs::kMaxRingLog2);
  // Unknown opcodes use up tags without the cost of packets.
  const ExpectedWarnings warnings{"malformed"};
  for (const std::uint32_t count : {kBatch, kBatch, kBatch, kBatch - 2}) {
    queue.submit(Queue::Commands(count));
    ASSERT_EQ(queue.drain().size(), count);
  }
  EXPECT_EQ(queue.run({notify(1), notify(1, 3), notify(1), notify(1, 3)}),
            "ok remote:no_process ok remote:no_process");
}

TEST(Sends, WaitForAReceiveThatIsAnnouncedButNotYetFetched) {
  NicParams far = nic_params();
  far.bus.latency = 10 * kMicrosecond;
  Rig rig(nic_params(), far);
  const Buffer from(rig.near, 64);
  const Buffer to(rig.far, 64);
  rig.target.post_receive(to);
  run_for(far.bus.latency);
  EXPECT_EQ(rig.sender.run({send(from, 1)}), "ok");
  EXPECT_EQ(to.contents(), from.contents());
}

TEST(Gets, BothWaysFinishWithTheSmallestBuffers) {
  NicParams params = nic_params();
  params.ni.max_payload = params.ni.tx_buffer = 64;
  params.ni.rx_buffer = params.fabric.link.buffer = params.fabric.router.local_buffer =
      packet_words(64) * kWordBytes;
  params.ni.message_timeout = 10 * kMillisecond;
  Rig rig(params);
  const Buffer near_source(rig.near, 1000);
  const Buffer far_source(rig.far, 1000);
  const Buffer near_copy(rig.near, 1000);
  const Buffer far_copy(rig.far, 1000);
  rig.sender.submit(Queue::Commands(32, get(near_copy, far_source)));
  EXPECT_EQ(rig.target.run(Queue::Commands(32, get(far_copy, near_source))), repeated("ok", 32));
  EXPECT_EQ(rig.sender.outcomes(), repeated("ok", 32));
  EXPECT_EQ(near_copy.contents(), far_source.contents());
  EXPECT_EQ(far_copy.contents(), near_source.contents());
}

TEST(BusTests, WriteThePatternAndSumWhatTheyMove) {
  Rig rig;
  const Buffer window(rig.near, 2 * kPage);
  rig.sender.submit({bus_test(Opcode::kWriteTest, window, kPage, 2)});
  const regs::Completion written = rig.sender.drain().at(0);
  rig.sender.submit({bus_test(Opcode::kReadTest, window, 2 * kPage, 3)});
  const regs::Completion read = rig.sender.drain().at(0);
  Bytes pattern(window.length);
  std::uint32_t sum = 0;
  for (std::uint32_t i = 0; i < window.length; ++i) {
    pattern[i] = 1 + i % 251;
    sum += (i + 1) * pattern[i];
  }
  EXPECT_EQ(window.contents(), pattern);
  EXPECT_EQ(written.get32(completion::kImmediate), sum);
  EXPECT_EQ(read.get32(completion::kImmediate), 3 * sum);
  EXPECT_GT(read.get(completion::kAddress), transfer_time(3 * window.length, 32 * kGigabit));
}

}  // namespace
}  // namespace apevp::test
