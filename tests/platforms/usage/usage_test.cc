#include "platforms/usage/usage.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace apevp::test {
namespace {

/// A node with one link and one buffer.
struct MeteredNode {
  void operator()(Survey& survey) {
    survey.resource(Resource::kWire, 2, wire);
    survey.resource(Resource::kCredits, 2, stall);
    survey.buffer("a \"buffer\"", 1U << 30, buffer);
  }

  BusyTime wire, stall;
  Occupancy buffer;
};

TEST(Usage, HoldsOnlyTheWindowAndIsOfTheLongestOne) {
  MeteredNode slow;
  slow.wire.add(0, 150);
  slow.buffer.add(900, 0);
  slow.buffer.remove(800, 50);
  Usage::restart(std::ref(slow), 100);
  slow.stall.add(150, 400);
  slow.buffer.add(200, 350);
  MeteredNode brief;
  brief.wire.add(100, 110);

  Usage usage;
  usage.read(std::ref(slow), 100, 600, 7);
  usage.read(std::ref(brief), 100, 110, std::nullopt);
  EXPECT_EQ(usage.share(Resource::kWire), 0.1);
  EXPECT_EQ(usage.share(Resource::kCredits), 0.5);
  EXPECT_EQ(usage.share(Resource::kBus), 0);
  EXPECT_EQ(usage.chained_share(Resource::kCredits), 0.6);
  EXPECT_EQ(usage.buffers.begin()->second.peak, 300);
  EXPECT_EQ(usage.mean_bytes(usage.buffers.begin()->second), 200);
  EXPECT_EQ(usage.wires, (std::map<std::uint32_t, Usage::Wires>{{7, {0, 0, 50}}}));

  Usage idle;
  idle.duration = 500;
  usage.append(idle);
  EXPECT_EQ(usage.share(Resource::kCredits), 0.25);
  EXPECT_EQ(usage.mean_bytes(usage.buffers.begin()->second), 100);
}

TEST(Usage, IsTheSameHoweverTheNodesAreSpread) {
  EXPECT_TRUE(rc::check([](const std::vector<std::array<std::uint32_t, 4>>& nodes) {
    // Times this long take an area past 64 bits.
    constexpr Time kUnit = 100'000'000;
    Usage whole;
    std::array<Usage, 3> parts;
    for (std::uint32_t id = 0; id < nodes.size(); ++id) {
      const auto [sending, stalled, bytes, part] = nodes[id];
      MeteredNode node;
      node.wire.add(0, sending * kUnit);
      node.stall.add(sending * kUnit, (Time{sending} + stalled) * kUnit);
      node.buffer.add(bytes, 0);
      const Time end = (Time{sending} + stalled) * kUnit;
      whole.read(std::ref(node), 0, end, id);
      parts[part % parts.size()].read(std::ref(node), 0, end, id);
    }
    Usage gathered;
    for (const std::size_t index : {2, 0, 1}) {
      gathered.merge(Usage::deserialise(parts[index].serialise()));
    }
    RC_ASSERT(gathered.serialise() == whole.serialise());
    RC_ASSERT(gathered.wires == whole.wires);
    RC_ASSERT(nodes.empty() ||
              gathered.buffers.begin()->second.area == whole.buffers.begin()->second.area);
  }));
  EXPECT_THROW(Usage::deserialise("5 0 0 1"), std::invalid_argument);
}

}  // namespace
}  // namespace apevp::test
