#include "platforms/topology/flaws.h"

#include <fmt/core.h>

#include "platforms/topology/difference_set.h"
#include "platforms/topology/dragonfly.h"
#include "platforms/topology/dragonfly_plus.h"
#include "platforms/topology/fat_tree.h"

namespace apevp::topology {
namespace {

constexpr const char* kRadixKey = "topology.radix";
constexpr const char* kLevelsKey = "topology.levels";
constexpr const char* kRatioKey = "topology.oversubscription";
constexpr const char* kNodesKey = "topology.nodes";
constexpr const char* kGroupsKey = "topology.groups";
constexpr const char* kRoutersKey = "topology.routers_per_group";
constexpr const char* kHostsKey = "topology.nodes_per_router";
constexpr const char* kGlobalKey = "topology.global_links";
constexpr const char* kOrderKey = "topology.order";

std::optional<Flaw> size_flaw(const std::vector<std::string>& keys, const std::string& what,
                              std::uint64_t nodes, std::uint64_t switches, std::uint64_t ports) {
  if (ports > kMostSwitchPorts) {
    return Flaw{keys, fmt::format("{} needs switches of {} ports, but one has at most {}", what,
                                  ports, kMostSwitchPorts)};
  }
  if (nodes > kMostNodes) {
    return Flaw{keys,
                fmt::format("{} has more than {} nodes, which is the limit", what, kMostNodes)};
  }
  if (switches * ports <= kMostPortsInAll) return std::nullopt;
  return Flaw{keys, fmt::format("{} has {} switch ports in all, but the limit is {}", what,
                                switches * ports, kMostPortsInAll)};
}

std::optional<Flaw> fat_tree_flaw(const TopologyParams& params) {
  const std::uint32_t ratio = params.oversubscription;
  if (params.levels == 1 && ratio > 1) {
    return Flaw{{kRatioKey, kLevelsKey},
                fmt::format("{} is {}, but with {} 1 there is a single switch, and no uplinks",
                            kRatioKey, ratio, kLevelsKey)};
  }
  if (params.radix % 2 != 0 && params.levels > (ratio > 1 ? 2 : 1)) {
    return Flaw{{kRadixKey, kLevelsKey},
                fmt::format("{} is {}, but must be even: half of a switch's ports lead up",
                            kRadixKey, params.radix)};
  }
  if (FatTree::uplinks(params) == 0) {
    return Flaw{{kRatioKey, kRadixKey},
                fmt::format("{} is {}, so a leaf needs {} ports, but {} is {}", kRatioKey, ratio,
                            ratio + 1, kRadixKey, params.radix)};
  }
  const std::vector<std::string> keys{kNodesKey, kRadixKey, kLevelsKey, kRatioKey};
  const std::string what = fmt::format("a full fat tree with {} {} and {} {}", kRadixKey,
                                       params.radix, kLevelsKey, params.levels);
  const std::uint64_t capacity = FatTree::capacity(params);
  if (auto flaw = size_flaw(keys, what, capacity, 0, 0)) return flaw;
  if (params.nodes > capacity) {
    return Flaw{keys,
                fmt::format("{} is {}, but {} has {}", kNodesKey, params.nodes, what, capacity)};
  }
  return size_flaw(keys, what, capacity, FatTree(params, {}).switches(), params.radix);
}

std::optional<Flaw> dragonfly_flaw(const TopologyParams& params) {
  const std::uint64_t routers = params.routers_per_group;
  const std::uint64_t global = Dragonfly::global_ports(params);
  if (params.groups > routers * global + 1) {
    return Flaw{
        {kGroupsKey, kRoutersKey, kGlobalKey},
        fmt::format("{} is {}, but with {} {} and {} {}, a group has cables for only {} others",
                    kGroupsKey, params.groups, kRoutersKey, routers, kGlobalKey, global,
                    routers * global)};
  }
  return size_flaw({kGroupsKey, kRoutersKey, kHostsKey, kGlobalKey},
                   fmt::format("a dragonfly with {} {}, {} {} and {} {}", kGroupsKey, params.groups,
                               kRoutersKey, routers, kHostsKey, params.nodes_per_router),
                   params.groups * routers * params.nodes_per_router, params.groups * routers,
                   params.nodes_per_router + routers - 1 + global);
}

std::optional<Flaw> dragonfly_plus_flaw(const TopologyParams& params) {
  if (params.radix % 2 != 0) {
    return Flaw{{kRadixKey},
                fmt::format("{} is {}, but must be even: half of a switch's ports lead up",
                            kRadixKey, params.radix)};
  }
  const std::uint64_t half = params.radix / 2;
  const std::uint64_t global = DragonflyPlus::global_ports(params);
  if (global > half) {
    return Flaw{{kGlobalKey, kRadixKey},
                fmt::format("{} is {}, but with {} {}, a spine has only {} ports for them",
                            kGlobalKey, global, kRadixKey, params.radix, half)};
  }
  if (params.groups > half * global + 1) {
    return Flaw{
        {kGroupsKey, kRadixKey, kGlobalKey},
        fmt::format("{} is {}, but with {} {} and {} {}, a group has cables for only {} others",
                    kGroupsKey, params.groups, kRadixKey, params.radix, kGlobalKey, global,
                    half * global)};
  }
  return size_flaw({kGroupsKey, kRadixKey},
                   fmt::format("a dragonfly+ with {} {} and {} {}", kGroupsKey, params.groups,
                               kRadixKey, params.radix),
                   params.groups * half * half, params.groups * 2 * half, params.radix);
}

std::optional<Flaw> pdn_flaw(const TopologyParams& params) {
  const std::uint32_t order = params.order;
  if (prime_of(order) == 0) {
    std::uint32_t below = order;
    std::uint32_t above = order;
    while (prime_of(below) == 0) --below;
    while (prime_of(above) == 0) ++above;
    return Flaw{{kOrderKey},
                fmt::format("{} is {}, but must be a prime power, such as {} or {}", kOrderKey,
                            order, below, above)};
  }
  const std::uint64_t switches = order * order + order + 1;
  return size_flaw({kOrderKey, kHostsKey},
                   fmt::format("a perfect-difference network with {} {} and {} {}", kOrderKey,
                               order, kHostsKey, params.nodes_per_router),
                   switches * params.nodes_per_router, switches,
                   params.nodes_per_router + 2 * order);
}

}  // namespace

std::optional<Flaw> find_flaw(const TopologyParams& params, const RoutePolicy& policy) {
  if (policy.routing == Routing::kAdaptive &&
      (params.kind == TopologyKind::kPdn || params.kind == TopologyKind::kCables)) {
    return Flaw{
        {"router.routing"},
        fmt::format("router.routing is adaptive, but topology.kind {} has only deterministic "
                    "routes",
                    params.kind_name())};
  }
  switch (params.kind) {
    case TopologyKind::kFatTree:
      return fat_tree_flaw(params);
    case TopologyKind::kDragonfly:
      return dragonfly_flaw(params);
    case TopologyKind::kDragonflyPlus:
      return dragonfly_plus_flaw(params);
    case TopologyKind::kPdn:
      return pdn_flaw(params);
    default:
      return std::nullopt;
  }
}

}  // namespace apevp::topology
