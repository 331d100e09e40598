// Builds each distinct shape once.
#include <tuple>

#include "platforms/topology/difference_network.h"
#include "platforms/topology/dragonfly.h"
#include "platforms/topology/dragonfly_plus.h"
#include "platforms/topology/fat_tree.h"
#include "platforms/topology/grid.h"
#include "platforms/topology/hypercube.h"
#include "platforms/topology/listed_network.h"

namespace apevp {
namespace topology {
namespace {

auto numbers_of(const TopologyParams& params, const RoutePolicy& policy) {
  return std::tie(params.kind, params.dims, params.dimension, params.radix, params.levels,
                  params.oversubscription, params.nodes, params.groups, params.routers_per_group,
                  params.nodes_per_router, params.global_links, params.order, policy.routing,
                  policy.dimension_order, policy.deadlock_avoidance);
}

std::unique_ptr<CheckedShape> build(const TopologyParams& params, const RoutePolicy& policy) {
  switch (params.kind) {
    case TopologyKind::kHypercube:
      return std::make_unique<Hypercube>(params, policy);
    case TopologyKind::kFatTree:
      return std::make_unique<FatTree>(params, policy);
    case TopologyKind::kDragonfly:
      return std::make_unique<Dragonfly>(params, policy);
    case TopologyKind::kDragonflyPlus:
      return std::make_unique<DragonflyPlus>(params, policy);
    case TopologyKind::kPdn:
      return std::make_unique<DifferenceNetwork>(params, policy);
    case TopologyKind::kCables:
      return std::make_unique<ListedNetwork>(params, policy);
    default:
      return std::make_unique<Grid>(params, policy);
  }
}

}  // namespace

const CheckedShape& checked_shape(const TopologyParams& params, const RoutePolicy& policy) {
  struct Entry {
    std::unique_ptr<CheckedShape> shape;
    /// The copy of its list that was last asked for, so that a long one is compared only once.
    std::shared_ptr<const CableList> cables;
  };
  static auto& built = *new std::vector<Entry>;
  for (auto entry = built.rbegin(); entry != built.rend(); ++entry) {
    const CheckedShape& shape = *entry->shape;
    if (numbers_of(shape.params(), shape.policy()) != numbers_of(params, policy)) continue;
    if (entry->cables == params.cables) return shape;
    if (*entry->cables != *params.cables) continue;
    entry->cables = params.cables;
    return shape;
  }
  built.push_back({build(params, policy), params.cables});
  return *built.back().shape;
}

}  // namespace topology

const NetworkShape& topology_of(const TopologyParams& params, const RoutePolicy& policy) {
  return topology::checked_shape(params, policy);
}

}  // namespace apevp
