// The model alone. That it keeps to the cycles of the RTL is shown by `verify dma --cycle-exact`.
#include "models/ni/data_path.h"

#include <gmock/gmock.h>

#include <numeric>

#include "tests/models/packet/bodies.h"

namespace apevp::test {
namespace {

using testing::ElementsAre;
using Verdict = DataPath::Verdict;

constexpr Time kCycle = 2 * kNanosecond;
constexpr std::uint32_t kPage = 4096;

class FlatMemory final : public BurstPort {
 public:
  void read(BusSegment source, bool peer, std::uint8_t* data, DmaDone done) override {
    std::memcpy(data, &bytes.at(source.bus_address), source.length);
    answer(source, peer ? "peer" : "read", std::move(done));
  }
  void write(BusSegment target, const std::uint8_t* data, DmaDone done) override {
    std::memcpy(&bytes.at(target.bus_address), data, target.length);
    answer(target, "write", std::move(done));
  }

  Bytes bytes = random_bytes(8 * kPage);
  std::vector<std::string> bursts;
  /// In cycles, by the burst's address. Any other takes 10.
  std::map<std::uint64_t, std::uint64_t> latencies;
  std::uint64_t faulty_burst = ~std::uint64_t{0};

 private:
  void answer(BusSegment burst, const std::string& kind, DmaDone done) {
    bursts.push_back(kind + ' ' + std::to_string(burst.bus_address) + '+' +
                     std::to_string(burst.length));
    after(latencies.try_emplace(burst.bus_address, 10).first->second * kCycle,
          [done = std::move(done), ok = burst.bus_address != faulty_burst] { done(ok); });
  }
};

class DataPathModel : public testing::Test {
 protected:
  static std::uint32_t length_of(const BusSegments& segments) {
    return segments[0].length + (segments.size() > 1 ? segments[1].length : 0);
  }
  static Packet put_of(std::uint32_t length) {
    PacketBody body = random_body(length, 7);
    body.type = PacketType::kPut;
    return packet_of(body);
  }

  void send(const BusSegments& source, bool peer = false) {
    auto head = make_body();
    head->type = PacketType::kPut;
    head->length = length_of(source);
    path->packetize(head, source, peer, [this](const OpenBody& body, bool ok) {
      sent.push_back(*body);
      finish(ok ? Verdict::kOk : Verdict::kBusError);
    });
  }
  void place(const BusSegments& target) {
    path->place(target, [this](Verdict verdict) { finish(verdict); });
  }
  void arrive(const BusSegments& target) {
    path->receive(put_of(length_of(target)));
    place(target);
  }
  void finish(Verdict verdict) {
    verdicts.push_back(verdict);
    cycles.push_back(now() / kCycle);
  }
  std::vector<std::uint64_t> gaps() const {
    std::vector<std::uint64_t> differences(cycles.size());
    std::adjacent_difference(cycles.begin(), cycles.end(), differences.begin());
    return {differences.begin() + 1, differences.end()};
  }

  FlatMemory memory;
  std::unique_ptr<DataPath> path = make_data_path_model({{kCycle}, 4, 256}, memory);
  std::vector<PacketBody> sent;
  std::vector<Verdict> verdicts;
  std::vector<std::uint64_t> cycles;
};

TEST_F(DataPathModel, GathersTwoSegmentsInBurstsThatKeepWithinAPage) {
  send({{kPage - 3, 10}, {3 * kPage - 1, 9}}, true);
  run_to_rest();
  EXPECT_THAT(memory.bursts,
              ElementsAre("peer 4093+3", "peer 4096+7", "peer 12287+1", "peer 12288+8"));
  Payload expected(2);
  std::memcpy(bytes_of(expected), &memory.bytes[kPage - 3], 10);
  std::memcpy(bytes_of(expected) + 10, &memory.bytes[3 * kPage - 1], 9);
  EXPECT_EQ(*sent.at(0).payload, expected);
}

TEST_F(DataPathModel, WritesItsSegmentsAndNothingElse) {
  Bytes expected = memory.bytes;
  const Packet packet = put_of(40);
  std::memcpy(&expected[kPage - 5], bytes_of(*packet.body->payload), 33);
  std::memcpy(&expected[9], bytes_of(*packet.body->payload) + 33, 7);
  path->receive(packet);
  place({{kPage - 5, 33}, {9, 7}});
  run_to_rest();
  EXPECT_THAT(memory.bursts, ElementsAre("write 4091+5", "write 4096+28", "write 9+7"));
  EXPECT_EQ(memory.bytes, expected);
}

TEST_F(DataPathModel, ASmallPacketTakesSixCyclesBesidesItsRead) {
  send({{0, 32}});
  run_to_rest();
  EXPECT_THAT(cycles, ElementsAre(10 + 6));
}

TEST_F(DataPathModel, PacketsLeaveWithoutAGapWhateverTheirAlignment) {
  for (const std::uint64_t address : {0, 512, 1025, 2063}) send({{address, 256}});
  run_to_rest();
  EXPECT_THAT(gaps(), ElementsAre(19, 19, 19));
}

TEST_F(DataPathModel, PacketsAreWrittenAsFastAsTheyCanArrive) {
  for (const std::uint64_t address : {1, 513, 1025, 2063}) arrive({{address, 256}});
  run_to_rest();
  EXPECT_THAT(gaps(), ElementsAre(19, 19, 19));
}

TEST_F(DataPathModel, ASlowReadKeepsItsTurnAndFillsTheQueue) {
  memory.latencies[0] = 1000;
  memory.faulty_burst = 16;
  for (std::uint32_t index = 0; index < 5; ++index) send({{16 * index, index + 1}});
  run_for(900 * kCycle);
  EXPECT_EQ(memory.bursts.size(), 4U);
  EXPECT_TRUE(sent.empty());
  run_to_rest();
  ASSERT_EQ(sent.size(), 5U);
  for (std::uint32_t index = 0; index < 5; ++index) {
    EXPECT_EQ(sent[index].length, index + 1);
    EXPECT_EQ(verdicts[index], index == 1 ? Verdict::kBusError : Verdict::kOk);
  }
}

TEST_F(DataPathModel, StatusesKeepTheirOrderAndOnlyIntactPacketsAreWritten) {
  memory.latencies[0] = 1000;
  memory.faulty_burst = 0;
  arrive({{0, 8}});
  Packet poisoned = put_of(8);
  poisoned.poisoned = true;
  PacketBody wrong_crc = *put_of(8).body;
  wrong_crc.received_crc = 1;
  for (const Packet& packet : {poisoned, packet_of(wrong_crc), put_of(8)}) path->receive(packet);
  place({{16, 8}});
  place({{32, 8}});
  place({});
  run_to_rest();
  EXPECT_THAT(memory.bursts, ElementsAre("write 0+8"));
  EXPECT_THAT(verdicts,
              ElementsAre(Verdict::kBusError, Verdict::kCorrupt, Verdict::kCorrupt, Verdict::kOk));
}

TEST_F(DataPathModel, APacketIsStoredWhileItWaitsForItsCommandIfItHasRoom) {
  path->receive(put_of(kPage));
  path->receive(put_of(kPage));
  after(1000 * kCycle, [this] {
    place({});
    place({});
  });
  run_to_rest();
  EXPECT_EQ(cycles.at(0), 1004U);
  EXPECT_GT(gaps().at(0), payload_words(kPage));
}

TEST(DataPathParams, TheAutomaticClockIsTheWordRateOfAllLocalPorts) {
  NiParams ni;
  RouterParams router;
  router.local_ports = 3;
  router.local_width = 4;
  EXPECT_EQ(DataPathParams::of(ni, router).clock.period, 4000U * 4 / 3);
  EXPECT_EQ(DataPathParams::of(ni, router).buffer_words, 128 * kKibibyte / kWordBytes);
  ni.dma_clock = 100 * kMegahertz;
  EXPECT_EQ(DataPathParams::of(ni, router).clock.period, 10 * kNanosecond);
}

TEST(Origin, SettingItKeepsARightCrcRightAndAWrongOneWrong) {
  for (const std::uint32_t error : {0U, 1U, 0x80000000U}) {
    PacketBody body = random_body(100);
    body.received_crc = encode_footer(packet_of(body)).get32(regs::footer::kEndToEndCrc) ^ error;
    set_origin(body, 0x2ABCDE, 0x987654);
    const std::uint32_t adjusted = std::exchange(body.received_crc, std::nullopt).value_or(0);
    EXPECT_EQ(adjusted ^ error, encode_footer(packet_of(body)).get32(regs::footer::kEndToEndCrc));
  }
}

}  // namespace
}  // namespace apevp::test
