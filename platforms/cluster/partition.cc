#include "platforms/cluster/partition.h"

#include <numeric>

namespace apevp {

// Level by level from the nodes, a switch takes its home from a neighbour on the level below: the
// one whose home has the fewest switches so far.
std::vector<std::uint32_t> switch_homes(const Topology& topology) {
  constexpr std::uint32_t kUnreached = ~0U;
  const std::uint32_t nodes = topology.nodes();
  if (topology.routers() == nodes) return {};
  std::vector<std::uint32_t> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::uint32_t> homes = order;
  homes.resize(topology.routers());
  std::vector<std::uint32_t> levels(nodes);
  levels.resize(topology.routers(), kUnreached);
  std::vector<std::uint32_t> guests(nodes);
  for (std::size_t next = 0; next < order.size(); ++next) {
    const std::uint32_t router = order[next];
    std::optional<std::uint32_t> home;
    const std::uint32_t ports = topology.ports(router);
    for (std::uint32_t turn = 0; turn < ports; ++turn) {
      // Each starts at another port, or all ties would go to the first nodes.
      const std::optional<End> far = topology.far_end({router, (router + turn) % ports});
      if (!far) continue;
      if (levels[far->router] == kUnreached) {
        levels[far->router] = levels[router] + 1;
        order.push_back(far->router);
      } else if (levels[far->router] < levels[router]) {
        if (!home || guests[homes[far->router]] < guests[*home]) home = homes[far->router];
      }
    }
    if (!home) continue;
    homes[router] = *home;
    ++guests[*home];
  }
  return {homes.begin() + nodes, homes.end()};
}

}  // namespace apevp
