// Seeded mixes of good and bad commands from several processes, on NICs of random dimensions.
#include "tests/models/ni/rig.h"

namespace apevp::test {
namespace {

class MixedTraffic : public testing::TestWithParam<int> {
 protected:
  static constexpr std::uint32_t kProcesses = 3;
  static constexpr std::uint32_t kQueues = 2 * kProcesses;

  struct Copy {
    const Buffer& from;
    const Buffer& to;
    bool refused;
  };

  std::uint32_t draw(std::uint32_t end) { return static_cast<std::uint32_t>(random.next() % end); }

  NicParams random_params() {
    NicParams params = nic_params(static_cast<BusKind>(draw(4)));
    params.bus.tags = 1U << draw(6);
    params.ni.pipelined = draw(3) != 0;
    params.ni.max_payload = 128U << draw(6);
    params.ni.tx_buffer = params.ni.max_payload * (1 + draw(4));
    params.ni.rx_buffer = packet_words(regs::kMaxPayload) * kWordBytes * (1 + draw(3));
    params.ni.descriptor_prefetch = 1 + draw(5);
    params.ni.tlb_entries = draw(5);
    params.ni.command_time = draw(2) * kMicrosecond;
    params.ni.receive_time = draw(2) * kMicrosecond;
    params.ni.message_timeout = 50 * kMillisecond;
    params.fabric.router.local_ports = 1 + draw(2);
    params.fabric.link.bit_error_rate = draw(2) * 1e-5;
    return params;
  }

  Board& board_of(std::uint32_t queue) { return queue < kProcesses ? rig.near : rig.far; }
  const Buffer& buffer_of(std::uint32_t queue, std::uint32_t length) {
    return buffers.emplace_back(board_of(queue), length, draw(kPage), queue % kProcesses);
  }

  /// Appends the outcome that the command must have.
  regs::Command random_command(std::uint32_t queue, std::string& outcomes) {
    const std::uint32_t length = 1 + draw(draw(2) == 0 ? 64 : 3 * kPage);
    const Buffer& local = buffer_of(queue, length);
    const Buffer& remote = buffer_of(draw(kQueues), length);
    const bool gets = draw(2) == 0;
    regs::Command entry = gets ? get(local, remote) : put(local, remote);
    const std::uint32_t mistake = draw(8);
    if (mistake < 2) entry.set(mistake == 0 ? command::kLocalKey : command::kRemoteKey, 1);
    outcomes += mistake == 0 ? "bad_key " : mistake == 1 ? "remote:bad_key " : "ok ";
    copies.push_back({gets ? remote : local, gets ? local : remote, mistake < 2});
    return entry;
  }

  Random random{static_cast<std::uint64_t>(GetParam()), "mix"};
  NicParams near_params = random_params();
  BootedRig rig{near_params, random_params()};
  std::deque<Queue> queues;
  std::deque<Buffer> buffers;
  std::vector<Copy> copies;
};

TEST_P(MixedTraffic, EachCommandGetsItsOwnOutcomeAndBytes) {
  std::array<Queue::Commands, kQueues> commands;
  std::array<std::string, kQueues> outcomes;
  for (std::uint32_t queue = 0; queue < kQueues; ++queue) {
    queues.emplace_back(board_of(queue), queue % kProcesses, 4);
    for (int i = 0; i < 16; ++i) commands[queue].push_back(random_command(queue, outcomes[queue]));
  }
  const ExpectedWarnings warnings{describe(Status::kBadKey)};
  for (std::uint32_t queue = 0; queue < kQueues; ++queue) queues[queue].submit(commands[queue]);
  for (std::uint32_t queue = 0; queue < kQueues; ++queue) {
    EXPECT_EQ(queues[queue].outcomes() + ' ', outcomes[queue]);
  }
  for (const Copy& copy : copies) {
    EXPECT_TRUE(copy.refused ? copy.to.untouched() : copy.to.contents() == copy.from.contents());
  }
}

INSTANTIATE_TEST_SUITE_P(Ni, MixedTraffic, testing::Range(0, 16));

}  // namespace
}  // namespace apevp::test
