// Detours on every kind of topology, against a plain search of the cables that are left.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <queue>

#include "models/router/detour_routing.h"
#include "platforms/topology/network_shape.h"

namespace apevp::test {
namespace {

constexpr std::uint32_t kNoPath = ~0U;

const NetworkShape& any_small_shape() {
  TopologyParams params;
  params.kind = *rc::gen::element(
      TopologyKind::kTorus, TopologyKind::kMesh, TopologyKind::kHypercube, TopologyKind::kFatTree,
      TopologyKind::kDragonfly, TopologyKind::kDragonflyPlus, TopologyKind::kPdn);
  const auto radix = [](std::uint32_t least) {
    return *rc::gen::resize(100, rc::gen::inRange(least, 6U));
  };
  if (params.is_grid()) params.dims = {radix(2), radix(1), radix(1) / 2 + 1};
  if (params.kind == TopologyKind::kFatTree || params.kind == TopologyKind::kDragonflyPlus) {
    params.radix = 4;
    params.levels = 3;
  }
  return topology_of(params);
}

std::vector<End> any_cuts(const Topology& topology) {
  std::vector<End> ends;
  for (std::uint32_t router = 0; router < topology.routers(); ++router) {
    for (std::uint32_t port = 0; port < topology.ports(router); ++port) {
      if (topology.far_end({router, port})) ends.push_back({router, port});
    }
  }
  std::vector<End> cuts(*rc::gen::inRange(1, 12));
  for (End& cut : cuts)
    cut = ends[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, ends.size()))];
  return cuts;
}

std::vector<std::uint32_t> hops_to(std::uint32_t node, const Topology& topology,
                                   const std::vector<End>& cuts) {
  std::vector<std::uint32_t> hops(topology.routers(), kNoPath);
  hops[node] = 0;
  std::queue<std::uint32_t> open({node});
  for (; !open.empty(); open.pop()) {
    for (std::uint32_t port = 0; port < topology.ports(open.front()); ++port) {
      const End end{open.front(), port};
      const std::optional<End> far = topology.far_end(end);
      if (!far || hops[far->router] != kNoPath || std::count(cuts.begin(), cuts.end(), end) != 0 ||
          std::count(cuts.begin(), cuts.end(), *far) != 0) {
        continue;
      }
      hops[far->router] = hops[end.router] + 1;
      open.push(far->router);
    }
  }
  return hops;
}

/// The cables crossed, or kNoPath if the packet is stranded. It checks each turn on the way.
std::uint32_t follow(const Topology& topology, const std::shared_ptr<const Damage>& damage,
                     std::uint32_t router, std::uint32_t node) {
  Route from{Route::kLocal, 0};
  for (std::uint32_t hops = 0;;) {
    RC_ASSERT(hops <= 2 * topology.routers());
    const auto usual = topology.routing(router);
    DetourRouting routing(topology, router);
    routing.set_usual(*usual, topology.registers(router));
    routing.set_damage(damage);
    const Route to = routing.route(topology.address(node), from);
    if (to.port == Route::kLocal) {
      RC_ASSERT(router == node);
      return hops;
    }
    if (to.port == Route::kRelay) {
      if (std::exchange(from, {Route::kLocal, 0}).port == Route::kLocal) return kNoPath;
      continue;
    }
    RC_ASSERT(!damage->is_broken({router, to.port}));
    RC_ASSERT(from.port == Route::kLocal || usual->may_follow(from, to));
    const End far = topology.far_end({router, to.port}).value();
    router = far.router;
    from = {static_cast<std::uint16_t>(far.port), to.channel};
    ++hops;
  }
}

RC_GTEST_PROP(Detours, ReachEveryConnectedNodeByAllowedTurns, ()) {
  const NetworkShape& topology = any_small_shape();
  const std::vector<End> cuts = any_cuts(topology);
  const std::uint32_t node = *rc::gen::resize(100, rc::gen::inRange(0U, topology.nodes()));
  const std::vector<std::uint32_t> shortest = hops_to(node, topology, cuts);
  const auto damage = Damage::of(topology, cuts);
  for (std::uint32_t router = 0; router < topology.routers(); ++router) {
    const std::uint32_t hops = follow(topology, damage, router, node);
    RC_ASSERT((hops == kNoPath) == (shortest[router] == kNoPath));
    // Elsewhere the usual routes themselves are not all shortest paths.
    if (topology.switches() == 0) RC_ASSERT(hops == shortest[router]);
  }
}

}  // namespace
}  // namespace apevp::test
