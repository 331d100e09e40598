#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <set>

#include "platforms/check/bisection.h"
#include "platforms/check/cables.h"
#include "platforms/check/dependencies.h"
#include "platforms/topology/difference_set.h"
#include "tests/platforms/topology/any_shape.h"

namespace apevp::test {
namespace {

using topology::CheckedShape;
using topology::ids_below;

Route by_port(std::uint32_t port, std::uint32_t channel) {
  return {static_cast<std::uint16_t>(port), static_cast<std::uint8_t>(channel)};
}

std::uint32_t vertex_of(std::uint32_t router, Route route) {
  return router << 12 | route.port << 4 | route.channel;
}

bool cables_are_symmetric(const Topology& shape) {
  for (std::uint32_t router = 0; router < shape.routers(); ++router) {
    for (End near{router, 0}; near.port < shape.ports(router); ++near.port) {
      const std::optional<End> far = shape.far_end(near);
      if (!far) continue;
      if (far->router >= shape.routers() || far->router == router) return false;
      if (far->port >= shape.ports(far->router) || shape.far_end(*far) != near) return false;
    }
  }
  return true;
}

// Takes packets for one node by every route and alternative, and returns the first breach of the
// routing functions' contracts.
std::string breach_on_the_way_to(const CheckedShape& shape, std::uint32_t node) {
  std::vector<std::pair<std::uint32_t, Route>> places;
  for (const std::uint32_t source : ids_below(shape.nodes())) {
    places.emplace_back(source, Route{Route::kLocal, 0});
  }
  std::set<std::uint32_t> seen;
  std::vector<check::Edge> moves;
  for (std::size_t done = 0; done < places.size(); ++done) {
    const auto [router, from] = places[done];
    const auto routing = shape.routing(router);
    const Route usual = routing->route(shape.address(node), from);
    std::vector<Alternative> all;
    routing->alternatives(shape.address(node), from, all);
    if (!all.empty() && (router == node || !routing->adaptive())) return "a stray alternative";
    if ((usual.port == Route::kLocal) != (router == node)) return "ejected in the wrong place";
    if (router == node) continue;
    if (usual.port != shape.next_port(router, node)) return "next_port differs";
    const bool injected = from.port == Route::kLocal;
    if (!injected && !routing->may_follow(from, usual)) return "a turn that may_follow forbids";
    all.push_back({usual});
    for (const auto& [route, stretch] : all) {
      const std::optional<End> far = shape.far_end({router, route.port});
      if (!far || route.channel >= shape.channels()) return "no such channel";
      if (stretch < Alternative::kMinimal) return "shorter than minimal";
      const Route arrival = by_port(far->port, route.channel);
      if (!injected) moves.emplace_back(vertex_of(router, from), vertex_of(far->router, arrival));
      if (seen.insert(vertex_of(far->router, arrival)).second)
        places.emplace_back(far->router, arrival);
    }
  }
  return check::find_cycle(moves).empty() ? "" : "a packet can go round for ever";
}

bool allowed_turns_have_a_cycle(const Topology& shape) {
  std::vector<check::Edge> turns;
  const auto add_turns_after = [&](End out, End in) {
    const auto routing = shape.routing(in.router);
    for (End next{in.router, 0}; next.port < shape.ports(in.router); ++next.port) {
      if (!shape.far_end(next)) continue;
      for (std::uint32_t held = 0; held < shape.channels(); ++held) {
        for (std::uint32_t wanted = 0; wanted < shape.channels(); ++wanted) {
          if (!routing->may_follow(by_port(in.port, held), by_port(next.port, wanted))) continue;
          turns.emplace_back(vertex_of(out.router, by_port(out.port, held)),
                             vertex_of(next.router, by_port(next.port, wanted)));
        }
      }
    }
  };
  check::for_each_cable(shape, [&](End one, End other) {
    add_turns_after(one, other);
    add_turns_after(other, one);
  });
  return !check::find_cycle(turns).empty();
}

std::vector<std::uint32_t> distances_from(const Topology& shape, std::uint32_t start) {
  std::vector<std::uint32_t> distances(shape.routers(), UINT32_MAX);
  std::vector<std::uint32_t> reached{start};
  distances[start] = 0;
  for (std::size_t done = 0; done < reached.size(); ++done) {
    for (End near{reached[done], 0}; near.port < shape.ports(near.router); ++near.port) {
      const std::optional<End> far = shape.far_end(near);
      if (!far || distances[far->router] != UINT32_MAX) continue;
      distances[far->router] = distances[near.router] + 1;
      reached.push_back(far->router);
    }
  }
  return distances;
}

std::vector<check::Edge> sorted(std::vector<check::Edge> edges) {
  std::sort(edges.begin(), edges.end());
  return edges;
}

std::vector<check::Edge> of_all_pairs(check::Dependencies& graph, std::uint32_t nodes) {
  for (const std::uint32_t node : ids_below(nodes)) graph.follow(ids_below(nodes), node);
  return sorted(graph.edges());
}

RC_GTEST_PROP(Shapes, CablesAreSymmetricAndNamesLeadBack, ()) {
  const CheckedShape& shape = any_shape();
  RC_ASSERT(cables_are_symmetric(shape));
  const std::uint32_t node = between(0, shape.nodes() - 1);
  RC_ASSERT(shape.node_at(shape.address(node)) == node);
  RC_ASSERT(!shape.node_at(shape.address(shape.nodes() - 1) + 1));
  const std::uint32_t router = between(0, shape.routers() - 1);
  const std::uint32_t port = between(0, shape.ports(router) - 1);
  RC_ASSERT(shape.port_named(router, shape.port_name({router, port})) == port);
}

RC_GTEST_PROP(Shapes, EveryRouteAndAlternativeArrivesByAllowedTurns, (bool avoidance)) {
  const CheckedShape& shape = any_shape(avoidance);
  for (int turn = 0; turn < 3; ++turn) {
    RC_ASSERT(breach_on_the_way_to(shape, between(0, shape.nodes() - 1)) == std::string());
  }
}

RC_GTEST_PROP(Shapes, TheAllowedTurnsHaveNoCycle, ()) {
  RC_ASSERT(!allowed_turns_have_a_cycle(any_shape()));
}

// A dragonfly's routes cross one global cable, even where two would be as short.
RC_GTEST_PROP(Shapes, RoutesAreShortest, ()) {
  const CheckedShape& shape = any_shape();
  const std::uint32_t to = between(0, shape.nodes() - 1);
  const std::vector<std::uint32_t> distances = distances_from(shape, to);
  for (const std::uint32_t from : ids_below(shape.nodes())) {
    if (shape.params().kind == TopologyKind::kDragonfly) {
      RC_ASSERT(shape.hops(from, to) <= 5U);
    } else {
      RC_ASSERT(shape.hops(from, to) == distances[from]);
    }
  }
}

RC_GTEST_PROP(Shapes, DistancesAreThoseOfAllPairs, ()) {
  const CheckedShape& shape = any_shape();
  topology::Distances all;
  for (const std::uint32_t from : ids_below(shape.nodes())) {
    for (const std::uint32_t to : ids_below(shape.nodes())) {
      all.diameter = std::max(all.diameter, shape.hops(from, to));
      all.total += shape.hops(from, to);
    }
  }
  RC_ASSERT(shape.distances().diameter == all.diameter);
  RC_ASSERT(shape.distances().total == all.total);
}

RC_GTEST_PROP(Shapes, TheSamplesHaveACycleIfAllPairsDo, (bool random_ties)) {
  const bool avoidance = between(0, 3) == 0;
  const CheckedShape& shape = any_shape(avoidance);
  check::Dependencies links(shape, random_ties, false);
  const std::vector<check::Edge> edges = of_all_pairs(links, shape.nodes());
  const std::vector<check::Channel> cycle = check::dependency_cycle(shape, random_ties);
  RC_ASSERT(cycle.empty() == check::find_cycle(edges).empty());
  RC_ASSERT(cycle.empty() || !avoidance);

  std::set<std::pair<End, End>> waits;
  if (!cycle.empty()) {
    for (const auto& [held, awaited] : edges) {
      waits.emplace(links.channel(held).out, links.channel(awaited).out);
    }
  }
  for (std::size_t at = 0; at < cycle.size(); ++at) {
    RC_ASSERT(waits.count({cycle[at].out, cycle[(at + 1) % cycle.size()].out}) == 1U);
  }
  if (shape.stages() == 0) return;
  check::Dependencies sampled(shape, random_ties, true);
  sampled.follow_samples();
  std::set<check::Edge> turns;
  const auto stage_of = [&](std::uint32_t vertex) {
    return shape.stage(links.channel(vertex).out) * shape.channels() + links.channel(vertex).number;
  };
  for (const auto& [held, awaited] : edges) turns.emplace(stage_of(held), stage_of(awaited));
  RC_ASSERT(sorted(sampled.edges()) == std::vector<check::Edge>(turns.begin(), turns.end()));
}

RC_GTEST_PROP(Shapes, TheBisectionIsABoundAndExactWhereItSaysSo, ()) {
  constexpr std::uint32_t kMostRouters = 14;
  const CheckedShape& shape = any_shape();
  RC_PRE(shape.routers() <= kMostRouters);
  std::vector<std::uint32_t> cables;
  check::for_each_cable(
      shape, [&](End one, End other) { cables.push_back(1U << one.router | 1U << other.router); });
  std::uint64_t narrowest = UINT64_MAX;
  for (std::uint32_t side = 0; side < 1U << shape.routers(); ++side) {
    const std::uint32_t nodes = __builtin_popcount(side % (1U << shape.nodes()));
    if (nodes != shape.nodes() / 2) continue;
    std::uint64_t cut = 0;
    for (const std::uint32_t ends : cables) cut += __builtin_parity(side & ends);
    narrowest = std::min(narrowest, cut);
  }
  const check::Bisection found = check::bisect(shape, [](End) { return 2.0; });
  RC_ASSERT(found.cables >= narrowest);
  if (found.exact) RC_ASSERT(found.cables == narrowest);
  RC_ASSERT(found.rate == 2.0 * found.cables);
}

// On a ring of four, ties alternate in direction, so no packet holds a link that another wants.
TEST(Shapes, OnlyTheSecondChannelKeepsALongRingFreeOfCycles) {
  for (std::uint32_t radix = 1; radix <= 9; ++radix) {
    const CheckedShape& ring =
        shape_with({"topology.dims=2x" + std::to_string(radix), "router.deadlock_avoidance=false"});
    EXPECT_EQ(check::dependency_cycle(ring, false).size(), radix > 4 ? radix : 0);
    EXPECT_EQ(check::dependency_cycle(ring, true).size(), radix > 3 ? radix : 0);
  }
}

TEST(Shapes, ThoseTooLargeForThePropertiesKeepTheContractsToo) {
  for (const std::string keys :
       {"kind: hypercube, dimension: 7", "kind: fat-tree, radix: 20, nodes: 45",
        "kind: fat-tree, radix: 4, levels: 5", "kind: dragonfly, groups: 13, routers_per_group: 6",
        "kind: dragonfly-plus, radix: 10, groups: 8"}) {
    const CheckedShape& shape = shape_with({"topology={" + keys + "}", "router.routing=adaptive"});
    EXPECT_TRUE(cables_are_symmetric(shape)) << keys;
    EXPECT_FALSE(allowed_turns_have_a_cycle(shape)) << keys;
    EXPECT_EQ(breach_on_the_way_to(shape, shape.nodes() - 2), "") << keys;
  }
}

// Hub 0 reaches every other switch of a row by a long spoke, so the row zigzags in rank.
TEST(Shapes, AListWhoseShortestRoutesNeedTooManyChannelsGoesUpAndDown) {
  constexpr std::uint32_t kRow = 13;
  constexpr std::uint32_t kSpoke = 8;
  std::string list = "node 0 switch 0, node 1 switch 1, node 2 switch " + std::to_string(kRow);
  const auto join = [&list](std::uint32_t one, std::uint32_t other) {
    list += ", switch " + std::to_string(one) + " switch " + std::to_string(other);
  };
  std::uint32_t next = kRow + 1;
  for (std::uint32_t place = 1; place <= kRow; ++place) {
    if (place < kRow) join(place, place + 1);
    if (place % 2 == 0) continue;
    for (std::uint32_t step = 0; step < kSpoke; ++step, ++next)
      join(step == 0 ? 0 : next - 1, next);
    join(next - 1, place);
  }
  const std::string keys = "topology={kind: cables, cables: [" + list + "]}";
  const CheckedShape& shape = shape_with({keys});
  EXPECT_EQ(shape.channels(), 1U);
  EXPECT_EQ(shape.hops(1, 2), 2 * (kSpoke + 2));
  EXPECT_FALSE(allowed_turns_have_a_cycle(shape));
  for (const std::uint32_t node : {0, 1, 2}) EXPECT_EQ(breach_on_the_way_to(shape, node), "");
  EXPECT_EQ(shape_with({keys, "router.deadlock_avoidance=false"}).hops(1, 2), kRow + 1);
}

TEST(Shapes, AFatTreeCarriesEveryShiftWithNoLinkShared) {
  const CheckedShape& tree = shape_with({"topology={kind: fat-tree, radix: 6, levels: 3}"});
  std::string list;
  check::for_each_cable(tree, [&](End one, End other) {
    list += tree.router_name(one.router) + " " + tree.router_name(other.router) + ", ";
  });
  const CheckedShape& listed = shape_with({"topology={kind: cables, cables: [" + list + "]}"});
  EXPECT_EQ(listed.channels(), 1U);
  for (const CheckedShape* shape : {&tree, &listed}) {
    for (std::uint32_t shift = 1; shift < shape->nodes(); ++shift) {
      std::set<End> taken;
      for (const std::uint32_t from : ids_below(shape->nodes())) {
        const std::uint32_t to = (from + shift) % shape->nodes();
        for (End out{from}; out.router != to; out = shape->far_end(out).value_or(End{to})) {
          out.port = shape->next_port(out.router, to);
          ASSERT_TRUE(taken.insert(out).second) << shape->kind_name() << ", shift " << shift;
        }
      }
    }
  }
}

TEST(Shapes, EveryTwoGroupsHaveEquallyManyCables) {
  const CheckedShape& shape =
      shape_with({"topology={kind: dragonfly, groups: 6, routers_per_group: 4, global_links: 3}"});
  std::map<std::pair<std::uint32_t, std::uint32_t>, int> cables;
  check::for_each_cable(shape, [&](End one, End other) {
    if (one.router < shape.nodes()) return;
    ++cables[{(one.router - shape.nodes()) / 4, (other.router - shape.nodes()) / 4}];
  });
  EXPECT_EQ(cables.size(), 6U + 15U);
  for (const auto& [groups, count] : cables)
    EXPECT_EQ(count, groups.first == groups.second ? 6 : 2);
}

TEST(Shapes, ADifferenceSetGivesEachDifferenceOnce) {
  EXPECT_EQ(topology::difference_set(2), (std::vector<std::uint32_t>{0, 1, 3}));
  for (const std::uint32_t order : {3, 4, 5, 7, 8, 9, 16, 25, 27, 32, 49}) {
    const std::uint32_t ring = order * order + order + 1;
    const std::vector<std::uint32_t> set = topology::difference_set(order);
    std::set<std::uint32_t> differences;
    for (const std::uint32_t one : set) {
      for (const std::uint32_t other : set) differences.insert((one + ring - other) % ring);
    }
    EXPECT_EQ(set.size(), order + 1);
    EXPECT_EQ(differences.size(), ring);
  }
}

}  // namespace
}  // namespace apevp::test
