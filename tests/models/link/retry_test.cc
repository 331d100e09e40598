// Links under bit errors. The network's scoreboard checks every packet that arrives.
#include <gmock/gmock.h>

#include "tests/models/router/network.h"
#include "tests/support/warnings.h"

namespace apevp::test {
namespace {

constexpr std::uint32_t kWordBits = 128;
constexpr std::uint32_t kHeaderBit = kPreambleWords * kWordBits;
constexpr std::uint32_t kPayloadBit = kHeadWords * kWordBits;

using Flips = std::vector<std::uint32_t>;

bool is_control(WireStep step, const WireMessage& message, ControlKind kind) {
  return step == WireStep::kControl && message.word.get<ControlKind>(regs::control::kKind) == kind;
}

/// Damages one frame from end 0 of cable 0: the first after `spared` others.
void damage_frame(Network& network, const Flips& flips, int spared = 0) {
  const WireStep where = flips.front() < kPayloadBit ? WireStep::kHead : WireStep::kTail;
  network.cable().set_tamper([=](unsigned from, WireStep step, WireMessage& message) mutable {
    if (from == 0 && step == where && spared-- == 0) message.flips = flips;
  });
}

void send_random_traffic(Network& network, std::uint32_t nodes, unsigned packets,
                         std::uint32_t longest, std::uint64_t seed) {
  Random random(seed, "traffic");
  for (unsigned i = 0; i < packets; ++i) {
    const auto length = static_cast<std::uint32_t>(random.below(longest + 1));
    PacketBody body =
        i % 8 == 0 ? body_of(Payload(length / kWordBytes / 2, kMagicWord)) : random_body(length, i);
    body.type = i % 2 == 0 ? PacketType::kRaw : PacketType::kPut;
    const auto from = static_cast<std::uint32_t>(random.below(nodes));
    network.send(from, static_cast<std::uint32_t>(random.below(nodes)), body);
  }
}

/// The kind, whether the flip is in its MAGIC, and how many of that kind are hit from each end.
class ControlWordError : public testing::TestWithParam<std::tuple<ControlKind, bool, int>> {};

TEST_P(ControlWordError, LosesNoPacketCreditOrStatus) {
  const auto [kind, in_magic, repeats] = GetParam();
  NetworkParams params;
  params.link.buffer = 34 * kWordBytes;  // one packet, so that a lost credit would stall the link
  Network network(params);
  std::array<int, 2> to_hit{repeats, repeats};
  bool armed = kind == ControlKind::kTrain || kind == ControlKind::kTrained;
  int hits = 0;
  int tails = 0;
  network.cable().set_tamper(
      [&, kind = kind, in_magic = in_magic](unsigned from, WireStep step, WireMessage& message) {
        // A damaged payload brings out the NAK, the poll and the answer.
        if (step == WireStep::kTail && ++tails == 3) message.flips = {kPayloadBit};
        if (!armed || !is_control(step, message, kind) || to_hit[from]-- <= 0) return;
        message.flips = {in_magic ? 70 : kWordBits + 33};
        ++hits;
      });
  network.train();
  armed = true;
  network.near().set_node_status(0x5A);
  run_to_rest();
  EXPECT_EQ(network.far().peer_status(), 0x5A);
  network.send_many(0, 1, body_of_words(34), 6);
  network.drain();
  network.send_many(1, 0, body_of_words(34), 6);
  network.drain();
  EXPECT_GT(hits, 0);
  EXPECT_GT(network.total("link_faults"), 1U);
  EXPECT_EQ(network.near().state(), LinkState::kUp);
  EXPECT_EQ(network.far().state(), LinkState::kUp);
}

std::string control_case_name(const testing::TestParamInfo<ControlWordError::ParamType>& info) {
  const auto [kind, in_magic, repeats] = info.param;
  return fmt::format("{}_{}_x{}", name_of(kind), in_magic ? "magic" : "word", repeats);
}

INSTANTIATE_TEST_SUITE_P(
    Every, ControlWordError,
    testing::Combine(testing::Values(ControlKind::kCredit, ControlKind::kAck, ControlKind::kStatus,
                                     ControlKind::kNak, ControlKind::kPoll, ControlKind::kAnswer,
                                     ControlKind::kTrain, ControlKind::kTrained),
                     testing::Bool(), testing::Values(1, 3)),
    control_case_name);

struct FrameDamage {
  const char* name;
  Flips flips;
  std::uint64_t faults;
  std::uint64_t poisoned;
};

class FrameError : public testing::TestWithParam<FrameDamage> {};

// The frame is MAGIC, START, header, a stuffed pair, 63 more payload words and the footer.
TEST_P(FrameError, IsMendedOrReplayedAcrossTwoHops) {
  NetworkParams params;
  params.nodes = 3;
  Network network(params);
  network.train();
  Payload payload = *random_body(1024).payload;
  payload[0] = kMagicWord;
  damage_frame(network, GetParam().flips);
  network.send_many(0, 2, body_of(payload), 4);
  network.drain();
  EXPECT_EQ(network.total("link_faults"), GetParam().faults);
  EXPECT_EQ(network.near().stats().retries > 0, GetParam().faults > 0);
  EXPECT_EQ(network.far().stats().poisoned, GetParam().poisoned);
  EXPECT_EQ(network.poisoned_drops, GetParam().poisoned);
  EXPECT_EQ(network.link(1, 0).stats().retries, 0U);
}

// Three flips pass SECDED as one, and leave a wrong channel or a wrong length.
INSTANTIATE_TEST_SUITE_P(
    In, FrameError,
    testing::Values(
        FrameDamage{"magic", {3}, 1, 0}, FrameDamage{"start", {kWordBits + 3}, 1, 0},
        FrameDamage{"header_once", {kHeaderBit + 22}, 0, 0},
        FrameDamage{"header_twice", {kHeaderBit + 22, kHeaderBit + 50}, 1, 0},
        FrameDamage{"header_thrice_channel", {kHeaderBit, kHeaderBit + 1, kHeaderBit + 2}, 1, 0},
        FrameDamage{
            "header_thrice_longer", {kHeaderBit + 5, kHeaderBit + 55, kHeaderBit + 45}, 1, 1},
        FrameDamage{"escape", {kPayloadBit + 1}, 1, 1},
        FrameDamage{"escape_partner", {kPayloadBit + kWordBits}, 1, 1},
        FrameDamage{"payload", {20 * kWordBits}, 1, 1},
        FrameDamage{"footer_sequence", {68 * kWordBits + 46}, 1, 1},
        FrameDamage{"footer_crc", {68 * kWordBits + 127}, 1, 1}),
    [](const auto& info) { return info.param.name; });

TEST(LinkRetry, CountsAMendedHeader) {
  Network network;
  network.train();
  damage_frame(network, {kHeaderBit + 48});
  network.send_many(0, 1, random_body(64), 2);
  network.drain();
  EXPECT_EQ(network.far().stats().headers_corrected, 1U);
}

TEST(LinkRetry, ErasesABadCopyThatWasNotGranted) {
  NetworkParams params;
  params.nodes = 3;
  params.router.switching = Switching::kStoreAndForward;
  Network network(params);
  network.train();
  damage_frame(network, {kPayloadBit}, 1);
  network.send_many(0, 2, random_body(1024), 4);
  network.drain();
  EXPECT_EQ(network.total("link_faults"), 1U);
  EXPECT_EQ(network.link(1, 0).stats().packets_sent, 4U);
  EXPECT_EQ(network.poisoned_drops, 0U);
}

TEST(LinkRetry, GoesBackAcrossTheWrapOfTheSequenceNumber) {
  Network network;
  network.train();
  damage_frame(network, {kPayloadBit}, 4094);
  network.send_many(0, 1, random_body(16), 4200);
  network.drain();
  EXPECT_GT(network.near().stats().retries, 2U);
  EXPECT_EQ(network.total("link_faults"), 1U);
}

TEST(LinkRetry, SurvivesATimeOutShorterThanTheRoundTrip) {
  NetworkParams params;
  params.link.retry_timeout = params.link.latency / 2;
  params.link.bit_error_rate = 1e-5;
  Network network(params);
  network.train();
  send_random_traffic(network, 2, 300, 1024, 1);
  network.drain();
  EXPECT_GT(network.total("link_retries"), 0U);
}

TEST(LinkRetry, GivesUpOnAPacketThatNeverGetsThrough) {
  NetworkParams params;
  params.link.retry_limit = 8;
  Network network(params);
  network.train();
  network.cable().set_tamper([](unsigned, WireStep step, WireMessage& message) {
    if (step == WireStep::kTail) message.flips = {kPayloadBit};
  });
  network.send(0, 1, random_body(64));
  const CapturedLog log;
  run_to_rest();
  EXPECT_EQ(network.near().state(), LinkState::kFailed);
  EXPECT_EQ(network.near().stats().retries, 8U);
  EXPECT_TRUE(network.deliveries.empty());
}

TEST(LinkRetry, GivesUpOnACableOfNoise) {
  NetworkParams params;
  params.link.bit_error_rate = 0.1;
  params.link.retry_limit = 16;
  Network network(params);
  network.enable_links();
  const CapturedLog log;
  run_to_rest();
  EXPECT_THAT(log.text(), testing::HasSubstr("link.retry_limit"));
  EXPECT_NE(network.near().state(), LinkState::kUp);
}

// The bad copy drains slowly into a narrow local port, and with many channels credits follow a
// poll.
TEST(LinkRetry, NeedsNoTimeOutAfterAFaultMetWhileTheAnswerWaits) {
  NetworkParams params;
  params.link.channels = 16;
  params.link.latency = kNanosecond;
  params.link.buffer = params.router.local_buffer = 64 * kWordBytes;
  params.router.local_width = 4;
  Network network(params);
  network.train();
  int polls = 0;
  bool credit_hit = false;
  network.cable().set_tamper([&](unsigned from, WireStep step, WireMessage& message) {
    if (from != 0) return;
    if (step == WireStep::kTail && polls == 0) message.flips = {kPayloadBit};
    polls += is_control(step, message, ControlKind::kPoll) ? 1 : 0;
    if (polls == 1 && is_control(step, message, ControlKind::kCredit) &&
        !std::exchange(credit_hit, true)) {
      message.flips = {0};
    }
  });
  const Time start = now();
  network.send(0, 1, body_of_words(64));
  network.drain();
  EXPECT_TRUE(credit_hit);
  EXPECT_LT(now() - start, params.link.effective_retry_timeout());
}

struct Noise {
  const char* name;
  double bit_error_rate;
  std::uint32_t longest_payload;
  std::uint32_t channels;
  Time latency;
};

class RandomErrors : public testing::TestWithParam<Noise> {};

TEST_P(RandomErrors, LeaveEveryPacketOnARingArrivingOnceIntactAndInOrder) {
  NetworkParams params;
  params.nodes = 6;
  params.wraps = true;
  params.link.bit_error_rate = GetParam().bit_error_rate;
  params.link.channels = GetParam().channels;
  params.link.latency = GetParam().latency;
  params.link.buffer = 2 * packet_words(GetParam().longest_payload) * kWordBytes;
  Network network(params);
  network.train();
  send_random_traffic(network, params.nodes, 1500, GetParam().longest_payload, params.seed);
  network.drain();
  EXPECT_GT(network.poisoned_drops, 0U);
  EXPECT_GT(network.total("link_retries"), 0U);
}

INSTANTIATE_TEST_SUITE_P(Rate, RandomErrors,
                         testing::Values(Noise{"1e6", 1e-6, 4096, 2, 100 * kNanosecond},
                                         Noise{"1e5", 1e-5, 4096, 2, 100 * kNanosecond},
                                         Noise{"1e4", 1e-4, 4096, 2, 100 * kNanosecond},
                                         Noise{"1e4_short_packets", 1e-4, 256, 2, kMicrosecond},
                                         Noise{"5e4_many_channels", 5e-4, 256, 16, kNanosecond}),
                         [](const auto& info) { return info.param.name; });

/// The parameter seeds the choice of sizes, rates, errors and outages.
class RandomPlatform : public testing::TestWithParam<int> {};

TEST_P(RandomPlatform, DeliversEverythingThroughErrorsAndOutages) {
  Random random(GetParam(), "platform");
  const auto draw = [&](std::uint32_t low, std::uint32_t high) {
    return low + static_cast<std::uint32_t>(random.below(high - low + 1));
  };
  const std::uint32_t longest = 16U << draw(0, 6);
  const std::uint32_t packet_bytes = packet_words(longest) * kWordBytes;
  NetworkParams params;
  params.seed = GetParam();
  params.nodes = draw(2, 7);
  params.wraps = true;
  params.link.channels = draw(2, regs::kMaxChannels);
  params.link.lane_rate = draw(1, 25) * kGigabit;
  params.link.latency = Time{draw(1, 1000)} << draw(0, 11);
  params.link.buffer = draw(1, 4) * packet_bytes;
  params.link.replay_buffer = draw(0, 2) * packet_bytes;
  params.link.bit_error_rate = draw(0, 100) * 3e-6;
  params.router.clock = draw(50, 1000) * kMegahertz;
  params.router.route_cycles = draw(0, 12);
  params.router.local_width = 4U << draw(0, 3);
  params.router.local_buffer = draw(1, 3) * packet_bytes;
  params.router.switching = draw(0, 3) == 0 ? Switching::kStoreAndForward : Switching::kCutThrough;
  Network network(params);
  network.enable_links();
  send_random_traffic(network, params.nodes, 400, longest, params.seed);
  for (std::uint32_t outages = draw(0, 10); outages > 0; --outages) {
    run_for(draw(1, 5 * kMicrosecond));
    Cable& cable = network.cable(draw(0, params.nodes - 1));
    LinkBlock& link = network.link(draw(0, params.nodes - 1), draw(0, 1));
    cable.set_plugged(false);
    link.set_enabled(false);
    run_for(draw(1, kMicrosecond));
    cable.set_plugged(true);
    link.set_enabled(true);
  }
  network.drain(kSecond);
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomPlatform, testing::Range(0, 12));

TEST(Cable, FlipsBitsAtItsErrorRate) {
  NetworkParams params;
  params.link.bit_error_rate = 1e-4;
  Network network(params);
  double bits = 0;
  network.cable().set_tamper([&](unsigned, WireStep step, WireMessage& message) {
    if (step == WireStep::kTail) bits += kWordBits * frame_words(*message.packet.body);
    if (step == WireStep::kControl) bits += kWordBits * kPreambleWords;
    message.flips.clear();
  });
  network.train();
  network.send_many(0, 1, random_body(256), 8000);
  network.drain();
  const double expected = bits * params.link.bit_error_rate;
  EXPECT_NEAR(network.total("bit_errors"), expected, 4 * std::sqrt(expected));
}

/// The parameter is whether there are bit errors.
class WordExact : public testing::TestWithParam<bool> {};

TEST_P(WordExact, GivesTheBytesAndTimesOfTheFastPath) {
  NetworkParams params;
  params.nodes = 5;
  params.wraps = true;
  Network fast(params);
  params.link.word_exact = true;
  Network exact(params);
  for (Network* network : {&fast, &exact}) {
    // A cable's own errors are seeded from its name, which differs between the two.
    for (std::uint32_t index = 0; GetParam() && index < params.nodes; ++index) {
      network->cable(index).set_tamper(
          [random = Random(index, "flips")](unsigned, WireStep step, WireMessage& message) mutable {
            const auto bit = static_cast<std::uint32_t>(random.below(kWordBits));
            if (random.below(30) != 0) return;
            message.flips = {step == WireStep::kTail   ? kPayloadBit + bit
                             : step == WireStep::kHead ? 3 * bit
                                                       : 2 * bit};
          });
    }
    network->enable_links();
    send_random_traffic(*network, params.nodes, 500, 1024, 1);
  }
  fast.drain();
  exact.drain();
  ASSERT_EQ(fast.deliveries.size(), exact.deliveries.size());
  for (std::size_t i = 0; i < fast.deliveries.size(); ++i) {
    const Packet& packet = exact.deliveries[i].packet;
    ASSERT_EQ(packet.body->received_crc.has_value(), packet.hops > 0);
    ASSERT_EQ(fast.deliveries[i].time, exact.deliveries[i].time);
    ASSERT_EQ(encode_packet(fast.deliveries[i].packet, 0), encode_packet(packet, 0));
  }
  EXPECT_EQ(fast.poisoned_drops > 0, GetParam());
  EXPECT_EQ(fast.total("link_faults"), exact.total("link_faults"));
}

INSTANTIATE_TEST_SUITE_P(Errors, WordExact, testing::Bool());

}  // namespace
}  // namespace apevp::test
