// Patterns, the statistics of a load, the search for saturation, and the split over ranks.
#include "platforms/traffic/workload.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "platforms/cluster/partition.h"
#include "platforms/traffic/job.h"
#include "platforms/traffic/saturation_search.h"
#include "platforms/traffic/tally.h"

namespace apevp {
namespace {

TEST(Patterns, SendWhereBookSimDoes) {
  Random random(1, "pattern");
  const auto from_1_2_0 = [&](Pattern pattern) {
    return Destinations{pattern, {8, 4, 2}}.draw(0b0'10'001, random);
  };
  EXPECT_EQ(from_1_2_0(Pattern::kTornado), 0b0'11'100U);
  EXPECT_EQ(from_1_2_0(Pattern::kNeighbor), 0b1'11'010U);
  EXPECT_EQ(from_1_2_0(Pattern::kBitcomp), 0b1'01'110U);
  EXPECT_EQ(from_1_2_0(Pattern::kTranspose), 0b001'010U);
}

TEST(Patterns, TheHotNodeGetsItsShareAndThatOfAnyNode) {
  Random random(1, "pattern");
  int hits = 0;
  for (int draw = 0; draw < 100'000; ++draw) {
    hits += Destinations{Pattern::kHotspot, {5, 2, 1}, 7, 0.25}.draw(3, random) == 7 ? 1 : 0;
  }
  EXPECT_NEAR(hits, 25'000 + 7'500, 500);
}

RC_GTEST_PROP(Placement, SplitsTheNodesAndPairsWithinAJob, ()) {
  const auto nodes = *rc::gen::inRange(3U, 100U);
  const auto noisy = *rc::gen::inRange(1U, nodes - 1);
  const auto seed = *rc::gen::arbitrary<std::uint64_t>();
  const auto [measured, noise] = place_jobs(
      *rc::gen::element(Placement::kContiguous, Placement::kInterleaved, Placement::kRandom), nodes,
      noisy, seed);
  RC_ASSERT(noise.size() == noisy);
  RC_ASSERT(measured.size() == nodes - noisy);
  const TrafficJob job{{Pattern::kPairing}, measured};
  const JobLoad load(job, seed, 2, 1, 10);
  std::map<std::uint32_t, std::uint32_t> partners;
  for (std::uint32_t node = 0; node < nodes; ++node) {
    Cursor cursor = load.start(node, seed);
    if (cursor.birth != kNever) partners[node] = load.take(cursor).destination;
  }
  RC_ASSERT(partners.size() == measured.size() / 2 * 2);
  for (const auto& [node, partner] : partners) {
    RC_ASSERT(node != partner && partners.at(partner) == node);
  }
  for (const std::uint32_t node : noise) RC_ASSERT(partners.count(node) == 0U);
}

RC_GTEST_PROP(Replay, CutsEachMessageIntoPacketsThatAddUp, ()) {
  const auto payload = *rc::gen::inRange(1U, 5000U);
  std::vector<TracedMessage> messages(*rc::gen::inRange(1, 20));
  Time time = 1000;
  for (TracedMessage& message : messages) {
    time += *rc::gen::inRange(0, 3);
    message = {time, *rc::gen::inRange(0U, 3U), *rc::gen::inRange(0U, 9U),
               *rc::gen::inRange(0U, 9000U)};
  }
  const Replay replay(messages, payload);
  std::array cursors{replay.start(0, 1), replay.start(1, 1), replay.start(2, 1)};
  for (const TracedMessage& message : messages) {
    std::uint64_t bytes = 0;
    for (bool ended = false; !ended;) {
      const Emission packet = replay.take(cursors.at(message.source));
      RC_ASSERT(packet.birth == message.time - messages[0].time);
      RC_ASSERT(packet.destination == message.destination);
      RC_ASSERT((packet.ends_message ? packet.bytes <= payload : packet.bytes == payload));
      bytes += packet.bytes;
      ended = packet.ends_message;
    }
    RC_ASSERT(bytes == message.bytes);
  }
  for (const Cursor& cursor : cursors) RC_ASSERT(cursor.birth == kNever);
}

Tally tally_of(const std::function<Time(Time birth)>& latency) {
  Tally tally(0, 10'000);
  for (Time birth = 0; birth < 10'000; ++birth) {
    tally.delivered({birth, 0, 16, true}, 1, birth + latency(birth));
  }
  return tally;
}

TEST(Tally, SeesALatencyThatHasNotSettled) {
  Random random(1, "latency");
  const auto noise = [&](Time) { return 100 + random.below(100); };
  EXPECT_FALSE(tally_of(noise).latency_rise());
  EXPECT_TRUE(tally_of([&](Time birth) { return noise(birth) + birth / 100; }).latency_rise());
  EXPECT_TRUE(tally_of([&](Time birth) {
                return noise(birth) + std::min<Time>(birth / 20, 50);
              }).latency_rise());
}

RC_GTEST_PROP(SaturationSearch, EndsWithinTwoPercentInFewSteps, ()) {
  const double limit = *rc::gen::inRange(1, 19'999) / 10'000.0;
  SaturationSearch search(2);
  int steps = 0;
  for (; search.next(); ++steps) search.note(search.next().value(), search.next() > limit);
  RC_ASSERT(steps <= 20);
  RC_ASSERT(search.highest_carried() <= limit);
  RC_ASSERT(search.highest_carried() >= 0.98 * limit);
}

RC_GTEST_PROP(Partition, GivesEachNodeToItsOwnerAndSharesEvenly, ()) {
  const auto nodes = *rc::gen::inRange(1U, 300U);
  const auto ranks = *rc::gen::inRange(1U, 40U);
  std::uint32_t next = 0;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    const Partition partition(nodes, ranks, rank);
    RC_ASSERT(partition.begin() == next);
    RC_ASSERT(partition.size() - nodes / ranks <= 1U);
    for (; next < partition.end(); ++next)
      RC_ASSERT(partition.owner(next) == static_cast<int>(rank));
  }
  RC_ASSERT(next == nodes);
}

}  // namespace
}  // namespace apevp
