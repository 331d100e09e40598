// Small networks of every kind, for properties.
#pragma once

#include <rapidcheck.h>

#include <algorithm>

#include "platforms/config/loader.h"
#include "platforms/topology/fat_tree.h"

namespace apevp::test {

using Settings = std::vector<std::string>;

inline const topology::CheckedShape& shape_with(const Settings& settings) {
  static const config::BasePlatform kBase("apenet-plus", "");
  std::vector<config::Override> overrides(settings.size());
  std::transform(settings.begin(), settings.end(), overrides.begin(), config::parse_override);
  const Platform platform = kBase.with(overrides);
  return topology::checked_shape(platform.topology, platform.routes);
}

inline std::uint32_t between(std::uint32_t least, std::uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

/// A tree, which keeps it connected, and then more cables.
inline std::shared_ptr<const CableList> any_cables() {
  const std::uint32_t nodes = between(2, 8);
  std::vector<std::uint32_t> used(nodes + between(0, 6));
  const auto take = [&](std::uint32_t router) {
    return ListedEnd{router >= nodes, router >= nodes ? router - nodes : router, used[router]++};
  };
  CableList cables;
  for (std::uint32_t router = 1; router < used.size(); ++router) {
    cables.push_back({take(between(router > 3 ? router - 3 : 0, router - 1)), take(router)});
  }
  for (std::uint32_t more = between(0, 8); more > 0; --more) {
    const std::uint32_t one = between(0, used.size() - 1);
    const std::uint32_t other = between(0, used.size() - 1);
    if (one != other && used[one] < 6 && used[other] < 6)
      cables.push_back({take(one), take(other)});
  }
  return std::make_shared<const CableList>(cables);
}

inline TopologyParams any_params(TopologyKind kind) {
  TopologyParams params;
  params.kind = kind;
  switch (kind) {
    case TopologyKind::kTorus:
    case TopologyKind::kMesh:
      params.dims = {between(1, 7), between(1, 4), between(1, 2)};
      std::rotate(params.dims.begin(), params.dims.begin() + between(0, 2), params.dims.end());
      break;
    case TopologyKind::kHypercube:
      params.dimension = between(0, 4);
      break;
    case TopologyKind::kFatTree:
      params.levels = between(1, 3);
      params.radix = 2 * between(1, 3);
      params.oversubscription = params.levels > 1 ? between(1, params.radix / 2) : 1;
      params.nodes = between(0, 1) * between(1, topology::FatTree::capacity(params));
      break;
    case TopologyKind::kDragonfly:
      params.routers_per_group = between(1, 4);
      params.nodes_per_router = between(1, 2);
      params.global_links = between(1, 4);
      params.groups = between(1, std::min(params.routers_per_group * params.global_links + 1, 5U));
      break;
    case TopologyKind::kDragonflyPlus:
      params.radix = 2 * between(1, 3);
      params.global_links = between(1, params.radix / 2);
      params.groups = between(1, std::min(params.radix / 2 * params.global_links + 1, 5U));
      break;
    case TopologyKind::kPdn:
      params.order = between(2, 4);
      params.nodes_per_router = between(1, 2);
      break;
    case TopologyKind::kCables:
      params.cables = any_cables();
      break;
  }
  return params;
}

inline const topology::CheckedShape& any_shape(bool deadlock_avoidance = true) {
  const auto kind = static_cast<TopologyKind>(between(0, kTopologyNames.size() - 1));
  RoutePolicy policy;
  policy.deadlock_avoidance = deadlock_avoidance;
  if (kind < TopologyKind::kPdn && between(0, 1) == 1) policy.routing = Routing::kAdaptive;
  for (std::uint32_t turns = between(0, 5); turns > 0; --turns) {
    std::next_permutation(policy.dimension_order.begin(), policy.dimension_order.end());
  }
  const topology::CheckedShape& shape = topology::checked_shape(any_params(kind), policy);
  RC_LOG() << shape.kind_name() << " of " << shape.nodes() << " nodes\n";
  return shape;
}

}  // namespace apevp::test
