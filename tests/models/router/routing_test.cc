// Dimension-order routing, as properties of whole paths on tori of any shape.
#include "models/router/routing.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "register_map.h"

namespace apevp::test {
namespace {

namespace fields = regs::router;
using Triple = std::array<std::uint32_t, 3>;

struct Hop {
  Triple from;
  Route route;
  bool wraps;

  std::uint32_t dimension() const { return route.port / 2U; }
};

struct Torus {
  static constexpr std::uint32_t kCoordinateBits = 4;

  static std::uint32_t address(const Triple& at) {
    return at[0] | at[1] << kCoordinateBits | at[2] << 2 * kCoordinateBits;
  }

  TorusRouting routing(const Triple& at) const {
    RouteRegisters registers;
    registers.control =
        fields::kControlWrapChannel.with(wrap_channel) | fields::kControlFirst.with(order[0]) |
        fields::kControlSecond.with(order[1]) | fields::kControlThird.with(order[2]);
    for (std::uint32_t d = 0; d < 3; ++d) {
      registers.ring[d] = fields::kRingRadix.with(radix[d]) | fields::kRingPosition.with(at[d]);
      registers.decode[d] = fields::kDecodeShift.with(d * kCoordinateBits) |
                            fields::kDecodeBits.with(kCoordinateBits) |
                            fields::kDecodePlusReach.with(radix[d] / 2);
    }
    return TorusRouting(registers);
  }

  /// Follows the routes until one is local, leaving `at` on that node.
  std::vector<Hop> walk(Triple& at, const Triple& to) const {
    std::vector<Hop> path;
    for (Route from{Route::kLocal, 0}; path.size() < 100;) {
      const Route route = routing(at).route(address(to), from);
      if (route.port == Route::kLocal) break;
      const std::uint32_t d = route.port / 2U;
      const bool plus = route.port % 2 == 0;
      path.push_back({at, route, at[d] == (plus ? radix[d] - 1 : 0)});
      at[d] = (at[d] + (plus ? 1 : radix[d] - 1)) % radix[d];
      from = {static_cast<std::uint16_t>(route.port ^ 1), route.channel};
    }
    return path;
  }
  std::vector<Hop> path(Triple from, const Triple& to) const { return walk(from, to); }

  Triple radix;
  Triple order{0, 1, 2};
  bool wrap_channel = true;
};

std::uint32_t draw(std::uint32_t low, std::uint32_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

Torus draw_torus() {
  Torus torus{{draw(1, 9), draw(1, 4), draw(1, 16)}};
  for (std::uint32_t turns = draw(0, 5); turns > 0; --turns) {
    std::next_permutation(torus.order.begin(), torus.order.end());
  }
  return torus;
}

Triple draw_node(const Torus& torus) {
  return {draw(0, torus.radix[0] - 1), draw(0, torus.radix[1] - 1), draw(0, torus.radix[2] - 1)};
}

RC_GTEST_PROP(TorusRouting, ArrivesByAMinimalPathInDimensionOrder, ()) {
  const Torus torus = draw_torus();
  Triple at = draw_node(torus);
  const Triple to = draw_node(torus);
  std::vector<std::uint32_t> expected;
  for (const std::uint32_t d : torus.order) {
    const std::uint32_t apart = std::max(at[d], to[d]) - std::min(at[d], to[d]);
    expected.insert(expected.end(), std::min(apart, torus.radix[d] - apart), d);
  }
  std::vector<std::uint32_t> dimensions;
  for (const Hop& hop : torus.walk(at, to)) dimensions.push_back(hop.dimension());
  RC_ASSERT(dimensions == expected);
  RC_ASSERT(at == to);
}

RC_GTEST_PROP(TorusRouting, TakesChannelOneForAllOfADimensionThatWraps, (bool wrap_channel)) {
  Torus torus = draw_torus();
  torus.wrap_channel = wrap_channel;
  const std::vector<Hop> path = torus.path(draw_node(torus), draw_node(torus));
  std::array<bool, 3> wraps{};
  for (const Hop& hop : path) wraps[hop.dimension()] |= hop.wraps;
  for (const Hop& hop : path) {
    RC_ASSERT(hop.route.channel == (wrap_channel && wraps[hop.dimension()] ? 1 : 0));
  }
}

/// Whether buffers on a ring can wait for each other in a circle.
bool has_wait_cycle(std::uint32_t radix, bool wrap_channel) {
  const Torus torus{{radix, 1, 1}, {0, 1, 2}, wrap_channel};
  // A route keeps its direction and channel, so a circle needs a wait at every node for one pair.
  std::map<std::pair<int, int>, std::set<std::uint32_t>> waits;
  for (std::uint32_t pair = 0; pair < radix * radix; ++pair) {
    const std::vector<Hop> path = torus.path({pair / radix, 0, 0}, {pair % radix, 0, 0});
    for (std::size_t i = 1; i < path.size(); ++i) {
      EXPECT_EQ(path[i].route.port, path[0].route.port);
      EXPECT_EQ(path[i].route.channel, path[0].route.channel);
      waits[{path[i].route.port, path[i].route.channel}].insert(path[i].from[0]);
    }
  }
  return std::any_of(waits.begin(), waits.end(),
                     [&](const auto& nodes) { return nodes.second.size() == radix; });
}

TEST(TorusRouting, TheWrapChannelBreaksEveryCircleOfWaits) {
  for (std::uint32_t radix = 1; radix <= 16; ++radix) {
    EXPECT_FALSE(has_wait_cycle(radix, true)) << radix;
    EXPECT_EQ(has_wait_cycle(radix, false), radix >= 4) << radix;
  }
}

TEST(TorusRouting, UsesNoLinkOfRadixOneAndGoesPlusOnRadixTwo) {
  const Torus torus{{1, 2, 1}};
  EXPECT_TRUE(torus.path({0, 1, 0}, {0, 1, 0}).empty());
  for (const std::uint32_t y : {0, 1}) {
    const std::vector<Hop> path = torus.path({0, y, 0}, {0, 1 - y, 0});
    ASSERT_EQ(path.size(), 1U);
    EXPECT_EQ(torus_port_name(path[0].route.port), "y+");
    EXPECT_EQ(path[0].route.channel, y);
  }
}

TEST(TorusRouting, EjectsADestinationOutsideTheLattice) {
  const Torus torus{{3, 3, 3}};
  Triple at{0, 0, 0};
  torus.walk(at, {1, 3, 1});
  EXPECT_EQ(at, (Triple{1, 0, 0}));
}

}  // namespace
}  // namespace apevp::test
