#include <tuple>

#include "platforms/topology/grid.h"

namespace apevp {
namespace {

auto numbers_of(const TopologyParams& params, const RoutePolicy& policy) {
  return std::tie(params.kind, params.dims, params.dimension, params.radix, params.levels,
                  params.oversubscription, params.nodes, params.groups, params.routers_per_group,
                  params.nodes_per_router, params.global_links, params.order, policy.routing,
                  policy.dimension_order, policy.deadlock_avoidance);
}

}  // namespace

const NetworkShape& topology_of(const TopologyParams& params, const RoutePolicy& policy) {
  static auto& built = *new std::vector<std::unique_ptr<NetworkShape>>;
  for (auto each = built.rbegin(); each != built.rend(); ++each) {
    const NetworkShape& shape = **each;
    if (numbers_of(shape.params(), shape.policy()) == numbers_of(params, policy)) return shape;
  }
  return *built.emplace_back(std::make_unique<topology::Grid>(params, policy));
}

}  // namespace apevp
