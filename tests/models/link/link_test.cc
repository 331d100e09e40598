// Two links over a cable without bit errors: training, rate, credits and counter wrap.
#include <gmock/gmock.h>

#include "tests/models/router/network.h"
#include "tests/support/warnings.h"

namespace apevp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// The local ports outrun the link, so that the link is what is measured.
NetworkParams with_fast_router() {
  NetworkParams params;
  params.router.clock = 1000 * kMegahertz;
  return params;
}

TEST(LinkParams, WordTimeFollowsLanesRateAndLineCode) {
  LinkParams params;
  params.lanes = 2;
  params.lane_rate = 10 * kGigabit;
  for (const auto& [encoding, period] :
       {std::pair{Encoding::kNone, 6400U}, std::pair{Encoding::k64b66b, 6600U},
        std::pair{Encoding::k8b10b, 8000U}}) {
    params.encoding = encoding;
    EXPECT_EQ(params.word_clock().period, period);
  }
}

TEST(LinkTraining, GoesFromDisabledToUpAndTellsOfEachStep) {
  Network network;
  int changes = 0;
  network.near().on_change = [&](LinkState) { ++changes; };
  run_for(kMicrosecond);
  EXPECT_EQ(network.near().state(), LinkState::kDisabled);
  network.enable_links();
  run_for(LinkParams{}.training_time);
  EXPECT_EQ(network.near().state(), LinkState::kTraining);
  network.train();
  EXPECT_EQ(changes, 2);
  EXPECT_EQ(network.link(0, 1).state(), LinkState::kAbsent);
}

TEST(LinkTraining, AbsorbsSkewUpToItsLimitAndNoMore) {
  NetworkParams params;
  params.link.lane_skew = params.link.max_skew;
  Network at_limit(params);
  ++params.link.lane_skew;
  Network over(params);
  over.enable_links();
  over.send(0, 1, random_body(16));
  at_limit.train();
  EXPECT_EQ(over.near().state(), LinkState::kSkewed);
  EXPECT_THAT(over.blocked(), AllOf(HasSubstr("x+ channel 0"), HasSubstr("skewed")));
}

TEST(LinkTraining, WaitsForAnEndThatStartsAfterItHasFallenSilent) {
  Network network;
  network.near().set_enabled(true);
  network.send(0, 1, random_body(100));
  run_to_rest();
  EXPECT_EQ(network.near().state(), LinkState::kTraining);
  network.train();
  network.drain();
}

TEST(LinkTraining, LearnsTheStatusOfTheNeighbourAndItsChanges) {
  Network network;
  network.near().set_node_status(0x12);
  network.train();
  EXPECT_EQ(network.far().peer_status(), 0x12);
  network.near().set_node_status(0x34);
  run_to_rest();
  EXPECT_EQ(network.far().peer_status(), 0x34);
  EXPECT_EQ(network.near().peer_status(), 0);
}

TEST(LinkTraining, LosesNothingWhenUnpluggedUnderLoad) {
  NetworkParams params;
  params.nodes = 3;
  Network network(params);
  network.train();
  int changes = 0;
  network.near().on_change = [&](LinkState before) { changes += before == LinkState::kUp ? 1 : 0; };
  network.send_many(0, 2, random_body(1000), 200);
  network.send_many(2, 0, random_body(300), 400);
  Random random(1, "outages");
  for (int outage = 0; outage < 20; ++outage) {
    run_for(2 * kMicrosecond + random.below(kMicrosecond));
    network.cable().set_plugged(false);
    EXPECT_EQ(network.far().state(), LinkState::kNoSignal);
    run_for(1 + random.below(300 * kNanosecond));
    network.cable().set_plugged(true);
  }
  network.drain();
  EXPECT_EQ(changes, 20);
  EXPECT_GT(network.poisoned_drops, 0U);
}

TEST(LinkTraining, LosesNothingWhenOneEndRetrainsUnderLoad) {
  Network network;
  network.train();
  network.send_many(0, 1, random_body(1000), 200);
  network.send_many(1, 0, random_body(300), 400);
  Random random(1, "retraining");
  for (int round = 0; round < 20; ++round) {
    run_for(1 + random.below(4 * kMicrosecond));
    LinkBlock& end = random.below(2) == 0 ? network.near() : network.far();
    end.set_enabled(false);
    run_for(1 + random.below(300 * kNanosecond));
    end.set_enabled(true);
  }
  network.drain();
  EXPECT_GT(network.total("link_retries"), 0U);
}

TEST(LinkTraining, TheEndThatStayedUpNeedsNoRetryAfterTheOtherRetrains) {
  Network network;
  network.train();
  network.far().set_enabled(false);
  network.train();
  network.send(0, 1, random_body(64));
  network.drain();
  EXPECT_EQ(network.total("link_retries"), 0U);
}

TEST(LinkTraining, FailsAtTheRetryLimitAndKeepsItsPacketsForRetraining) {
  NetworkParams params;
  params.link.retry_limit = 5;
  Network network(params);
  network.train();
  network.far().set_enabled(false);
  unsigned polls = 0;
  network.cable().set_tamper(
      [&](unsigned, WireStep step, WireMessage&) { polls += step == WireStep::kControl ? 1 : 0; });
  network.send_many(0, 1, random_body(64), 3);
  const CapturedLog log;
  run_to_rest();
  EXPECT_EQ(network.near().state(), LinkState::kFailed);
  EXPECT_EQ(polls, 5U);
  EXPECT_THAT(log.text(), HasSubstr("link.retry_limit"));

  network.near().set_enabled(false);
  network.train();
  network.drain();
}

TEST(LinkRate, IsOneFramePerFrameTimeStuffingIncluded) {
  Network plain(with_fast_router());
  Network stuffed(with_fast_router());
  plain.enable_links();
  stuffed.train();
  plain.send_many(0, 1, random_body(4096), 20);
  stuffed.send_many(0, 1, body_of(Payload(256, kMagicWord)), 20);
  plain.drain();
  stuffed.drain();
  const Clock clock = LinkParams{}.word_clock();
  EXPECT_EQ(plain.mean_interval(), clock.cycles(4 + 256));
  EXPECT_EQ(stuffed.mean_interval(), clock.cycles(4 + 512));
  EXPECT_EQ(stuffed.near().stats().stuffed_words, 20U * 256);
  EXPECT_EQ(stuffed.total("link_retries"), 0U);
}

TEST(LinkRate, PaysOneControlWordPerFrameWhenBothWaysAreFull) {
  Network network(with_fast_router());
  network.train();
  network.send_many(0, 1, body_of_words(62), 200);
  network.send_many(1, 0, body_of_words(62), 200);
  network.drain();
  EXPECT_NEAR(2.0 * network.mean_interval(), LinkParams{}.word_clock().cycles(64 + 2), 2000);
}

TEST(LinkRate, IsBoundByCreditsOrByTheReplayBufferOnALongCable) {
  constexpr std::uint32_t kWords = 64;
  NetworkParams params = with_fast_router();
  params.link.latency = 20 * kMicrosecond;
  params.link.replay_buffer = 4 * kWords * kWordBytes;
  Network by_replay(params);
  params.link.replay_buffer = 0;
  params.link.buffer = 2 * kWords * kWordBytes;
  Network by_credits(params);
  by_replay.enable_links();
  by_credits.train();
  by_replay.send_many(0, 1, body_of_words(kWords), 41);
  by_credits.send_many(0, 1, body_of_words(kWords), 41);
  by_replay.drain();
  by_credits.drain();
  const double round_trip = 2.0 * params.link.latency;
  EXPECT_NEAR(4 * by_replay.mean_interval(), round_trip, 0.02 * round_trip);
  EXPECT_NEAR(2 * by_credits.mean_interval(), round_trip, 0.02 * round_trip);
}

TEST(LinkCredits, StopTheSenderAtAFullBufferWithoutARetry) {
  NetworkParams params;
  params.link.buffer = 3 * 100 * kWordBytes;
  params.router.local_buffer = 100 * kWordBytes;
  Network network(params);
  network.train();
  network.hold_receivers(true);
  network.send_many(0, 1, body_of_words(100), 10);
  run_to_rest();
  EXPECT_EQ(network.near().stats().packets_sent, 3U + 1);
  EXPECT_THAT(network.blocked(), HasSubstr("room for 0 of its 100 words"));
  network.hold_receivers(false);
  network.drain();
  EXPECT_EQ(network.total("link_retries"), 0U);
}

TEST(LinkCredits, PassAPacketAsLargeAsTheBufferAndReportALargerOne) {
  NetworkParams params;
  params.link.buffer = 100 * kWordBytes;
  Network network(params);
  network.train();
  for (const std::uint32_t words : {99, 100, 100, 99, 2, 100}) {
    network.send(0, 1, body_of_words(words));
  }
  network.drain();
  network.send(0, 1, body_of_words(101));
  run_to_rest();
  EXPECT_THAT(network.blocked(), HasSubstr("room for 100 of its 101 words"));
}

TEST(LinkCounters, CreditsAndSequenceNumbersWrap) {
  Network network;
  network.train();
  const PacketBody body = random_body(4096);
  const auto count = static_cast<unsigned>(regs::control::kCreditEven.max() / body.words() + 100);
  network.send_many(0, 1, body, count);
  network.drain();
  EXPECT_EQ(network.total("link_retries"), 0U);
  EXPECT_EQ(network.total("link_faults"), 0U);
}

TEST(LinkCounters, HalfTheSequenceSpaceBoundsThePacketsInFlight) {
  NetworkParams params;
  params.link.latency = kMillisecond;
  params.link.buffer = kMebibyte;
  Network network(params);
  network.train();
  network.send_many(0, 1, random_body(0), 5000);
  run_for(kMillisecond);
  EXPECT_EQ(network.near().stats().packets_sent, 2047U);
  network.drain();
}

}  // namespace
}  // namespace apevp::test
