#include "platforms/cluster/torus.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "platforms/cluster/findings.h"

namespace apevp {
namespace {

Platform any_torus() {
  Platform platform;
  for (std::uint32_t& radix : platform.topology.dims) radix = *rc::gen::inRange(1U, 12U);
  auto& order = platform.routes.dimension_order;
  for (int turns = *rc::gen::inRange(0, 6); turns > 0; --turns) {
    std::next_permutation(order.begin(), order.end());
  }
  return platform;
}

RC_GTEST_PROP(Torus, TheDriversRoutesAreMinimal, ()) {
  const Platform platform = any_torus();
  const Torus torus(platform);
  const std::uint32_t from = *rc::gen::inRange(0U, torus.nodes());
  const std::uint32_t to = *rc::gen::inRange(0U, torus.nodes());
  std::uint32_t distance = 0;
  std::uint32_t stride = 1;
  for (const std::uint32_t radix : platform.topology.dims) {
    const std::uint32_t ahead = (to / stride % radix + radix - from / stride % radix) % radix;
    distance += std::min(ahead, radix - ahead);
    stride *= radix;
  }
  RC_ASSERT(torus.hops(from, to) == distance);
  RC_ASSERT(ape_torus_node(&torus.description(), torus.address(to)) == to);
}

// On a ring of four, ties alternate in direction, so no packet holds a link that another wants.
RC_GTEST_PROP(Torus, OnlyTheSecondChannelKeepsALongRingFreeOfCycles, ()) {
  Platform platform = any_torus();
  RC_ASSERT(Torus(platform).dependency_cycle().empty());
  platform.routes.deadlock_avoidance = false;
  const auto& dims = platform.topology.dims;
  RC_ASSERT(Torus(platform).dependency_cycle().empty() ==
            (*std::max_element(dims.begin(), dims.end()) <= 4));
}

TEST(Findings, NodesThatAgreeShareALine) {
  Findings findings;
  for (const std::uint32_t node : {0, 1, 2, 5}) findings.add(node, "waiting");
  findings.add(3, "crashed");
  EXPECT_EQ(findings.lines(), "\nnodes 0-2, 5: waiting\nnode 3: crashed");
}

}  // namespace
}  // namespace apevp
