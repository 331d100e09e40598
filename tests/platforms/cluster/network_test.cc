#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "platforms/cluster/deadlock.h"
#include "platforms/cluster/findings.h"
#include "platforms/cluster/partition.h"
#include "platforms/config/link_changes.h"
#include "platforms/config/loader.h"

namespace apevp {
namespace {

constexpr std::uint32_t kPlus = 0;
constexpr std::uint32_t kMinus = 1;

/// Channel 0 of a ring of four, going plus. Each buffer is one word short of room for a packet.
class FullRing : public testing::Test {
 protected:
  FullRing() {
    for (const std::uint32_t node : {2, 0, 3, 1}) buffers_.push_back(full(node, 0));
  }

  static WaitingBuffer full(std::uint32_t node, std::uint32_t channel) {
    return {{node, kMinus}, channel, 1024 - 9 * 16, 1024, node, (node + 2) % 4, 10, {{kPlus, 0}}};
  }
  Deadlock find() const { return Deadlock::among(buffers_, ring_); }

  const Topology& ring_ = topology_of(load_platform("textbook", {"topology.dims=4"}));
  std::vector<WaitingBuffer> buffers_;
};

TEST_F(FullRing, IsACycleInTheOrderOfWaiting) {
  buffers_.push_back(full(0, 1));
  const Deadlock deadlock = find();
  ASSERT_EQ(deadlock.cycle.size(), 4U);
  for (std::uint32_t node = 0; node < 4; ++node) EXPECT_EQ(deadlock.cycle[node].input.router, node);
  EXPECT_THAT(deadlock.describe(ring_),
              testing::HasSubstr("never drain: 1)\nnode 0: x- channel 0 holds 880 of 1024 B; its "
                                 "packet of 160 B from node 0 to node 2 waits for x+ channel 0\n"));
}

TEST_F(FullRing, IsNoDeadlockIfOneBufferHasRoom) {
  buffers_[2].level -= 16;
  EXPECT_FALSE(find());
}

TEST_F(FullRing, IsNoDeadlockIfOneFrontCanLeave) {
  buffers_.pop_back();
  EXPECT_FALSE(find());
}

TEST_F(FullRing, IsADeadlockOnlyIfEveryAlternativeIsStuck) {
  buffers_[0].wanted.emplace_back(kPlus, 1);
  EXPECT_FALSE(find());
  buffers_.push_back(full(3, 1));
  EXPECT_EQ(find().buffers, 5U);
  buffers_.back().wanted.emplace_back(kMinus, 0);
  EXPECT_FALSE(find());
}

TEST(SwitchHomes, AreNearAndSpreadOverAFatTree) {
  const Topology& tree = topology_of(load_platform(
      "textbook", {"topology.kind=fat-tree", "topology.radix=8", "topology.levels=3"}));
  const std::vector<std::uint32_t> homes = switch_homes(tree);
  ASSERT_EQ(homes.size(), 80U);
  for (std::uint32_t node = 0; node < tree.nodes(); ++node) {
    const End leaf = tree.far_end({node, 0}).value();
    EXPECT_EQ(tree.far_end({homes[leaf.router - tree.nodes()], 0}).value().router, leaf.router);
  }
  for (std::uint32_t quarter = 0; quarter < 4; ++quarter) {
    EXPECT_EQ(std::count_if(homes.begin(), homes.end(),
                            [&](std::uint32_t home) { return home / 32 == quarter; }),
              20);
  }
}

TEST(CableClasses, OfADragonflyAreAlikeAtBothEnds) {
  const Platform platform = load_platform(
      "textbook", {"topology.kind=dragonfly", "topology.groups=3", "topology.routers_per_group=2",
                   "topology.nodes_per_router=2", "link.host.lanes=5", "link.local.lanes=6",
                   "link.global.lanes=7", "links=[{port: p0, switch: 5, lanes: 8}]"});
  const Topology& topology = topology_of(platform);
  std::map<std::uint32_t, int> ends;
  for (std::uint32_t router = 0; router < topology.routers(); ++router) {
    for (std::uint32_t port = 0; port < topology.ports(router); ++port) {
      if (topology.far_end({router, port})) ++ends[link_at(platform, router, port).lanes];
    }
  }
  EXPECT_EQ(ends, (std::map<std::uint32_t, int>{{5, 22}, {6, 6}, {7, 6}, {8, 2}}));
}

TEST(Findings, ThoseThatAgreeShareALine) {
  Findings findings;
  for (const std::uint32_t node : {0, 1, 2, 5}) findings.add(node, "waiting");
  findings.add(3, "crashed");
  for (const std::uint32_t id : {0, 1}) findings.add_switch(id, "waiting");
  EXPECT_EQ(findings.lines(), "\nnodes 0-2, 5: waiting\nnode 3: crashed\nswitches 0-1: waiting");
}

}  // namespace
}  // namespace apevp
