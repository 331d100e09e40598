#include "platforms/check/bisection.h"

#include <algorithm>
#include <cmath>

namespace apevp::check {
namespace {

enum class Side : std::uint8_t { kOpen, kFirst, kSecond };
using Sides = std::vector<Side>;

template <class Use>
void for_each_neighbour(const Topology& topology, std::uint32_t router, const Use& use) {
  const std::uint32_t ports = topology.ports(router);
  for (End near{router, 0}; near.port < ports; ++near.port) {
    if (const std::optional<End> far = topology.far_end(near)) use(near, far->router);
  }
}

void join_nearest_nodes(const Topology& topology, std::vector<std::uint32_t> reached,
                        Sides& sides) {
  for (std::size_t done = 0; reached.size() < topology.routers(); ++done) {
    for_each_neighbour(topology, reached[done], [&](End near, std::uint32_t other) {
      if (sides[other] != Side::kOpen) return;
      sides[other] = sides[near.router];
      reached.push_back(other);
    });
  }
}

// A switch changes sides if most of its cables are cut.
void settle_switches(const Topology& topology, Sides& sides) {
  constexpr int kMostPasses = 4;
  bool moved = true;
  for (int pass = 0; moved && pass < kMostPasses; ++pass) {
    moved = false;
    for (std::uint32_t router = topology.nodes(); router < topology.routers(); ++router) {
      int gain = 0;
      for_each_neighbour(topology, router, [&](End /*near*/, std::uint32_t other) {
        gain += sides[other] != sides[router] ? 1 : -1;
      });
      if (gain <= 0) continue;
      sides[router] = sides[router] == Side::kFirst ? Side::kSecond : Side::kFirst;
      moved = true;
    }
  }
}

}  // namespace

Bisection bisect(const topology::CheckedShape& shape, const std::function<double(End)>& rate) {
  if (shape.nodes() == 1) return {};
  Bisection best{UINT64_MAX, HUGE_VAL};
  const auto weigh = [&](const Sides& sides) {
    Bisection cut;
    for (std::uint32_t router = 0; router < shape.routers(); ++router) {
      if (sides[router] != Side::kFirst) continue;
      for_each_neighbour(shape, router, [&](End near, std::uint32_t other) {
        if (sides[other] == Side::kFirst) return;
        ++cut.cables;
        cut.rate += rate(near);
      });
    }
    best = {std::min(best.cables, cut.cables), std::min(best.rate, cut.rate)};
  };
  for (const std::vector<std::uint32_t>& order : shape.node_orders()) {
    Sides sides(shape.routers(), Side::kOpen);
    for (std::size_t place = 0; place < order.size(); ++place) {
      sides[order[place]] = place < order.size() / 2 ? Side::kFirst : Side::kSecond;
    }
    // With all the switches on the other side, the cut is through the nodes' own cables.
    if (shape.switches() > 0) weigh(sides);
    join_nearest_nodes(shape, order, sides);
    settle_switches(shape, sides);
    weigh(sides);
  }
  best.exact = shape.halves_best() || best.cables == 1;
  return best;
}

}  // namespace apevp::check
