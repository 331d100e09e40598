// The settings that decide a network's shape and routes, as plain data.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace apevp {

enum class TopologyKind : std::uint8_t {
  kTorus,
  kMesh,
  kHypercube,
  kFatTree,
  kDragonfly,
  kDragonflyPlus,
  kPdn,
  kCables
};

/// As a platform file names them.
inline constexpr std::array<const char*, 8> kTopologyNames{
    "torus", "mesh", "hypercube", "fat-tree", "dragonfly", "dragonfly-plus", "pdn", "cables"};

struct ListedEnd {
  friend bool operator==(const ListedEnd& one, const ListedEnd& other) {
    return one.is_switch == other.is_switch && one.number == other.number && one.port == other.port;
  }

  bool is_switch = false;
  std::uint32_t number = 0;
  std::uint32_t port = 0;
};

using CableList = std::vector<std::array<ListedEnd, 2>>;

/// A kind ignores the fields of the others.
struct TopologyParams {
  /// Whether nodes have coordinates, and their routers are programmed by them.
  bool is_grid() const { return kind == TopologyKind::kTorus || kind == TopologyKind::kMesh; }
  const char* kind_name() const { return kTopologyNames.at(static_cast<std::size_t>(kind)); }

  TopologyKind kind = TopologyKind::kTorus;
  /// Of a torus or a mesh. `NetworkShape::dims` answers for every kind.
  std::array<std::uint32_t, 3> dims{2, 2, 2};
  /// Of a hypercube.
  std::uint32_t dimension = 3;
  /// Ports of a switch in a fat tree or a dragonfly+.
  std::uint32_t radix = 8;
  std::uint32_t levels = 2;
  /// Nodes on a fat tree's leaf for each cable up.
  std::uint32_t oversubscription = 1;
  /// Of a fat tree. 0 fills it.
  std::uint32_t nodes = 0;
  std::uint32_t groups = 5;
  std::uint32_t routers_per_group = 4;
  std::uint32_t nodes_per_router = 2;
  /// Ports of a router that may lead to other groups. 0 balances the network.
  std::uint32_t global_links = 0;
  /// Of a perfect-difference network.
  std::uint32_t order = 3;
  /// Never null. It is shared because platforms are often copied and compared.
  std::shared_ptr<const CableList> cables =
      std::make_shared<const CableList>(1, CableList::value_type{{{false, 0, 0}, {false, 1, 0}}});
};

enum class Routing : std::uint8_t { kDeterministic, kAdaptive };

/// What the driver is told to program into the route registers.
struct RoutePolicy {
  Routing routing = Routing::kDeterministic;
  /// The dimensions, first routed first. 0 is x.
  std::array<std::uint32_t, 3> dimension_order{0, 1, 2};
  bool deadlock_avoidance = true;
};

}  // namespace apevp
