#include "platforms/topology/checked_shape.h"

#include <algorithm>

namespace apevp::topology {

std::vector<std::unique_ptr<RoutingFunction>> CheckedShape::tossed_routing(
    std::uint32_t router) const {
  std::vector<std::unique_ptr<RoutingFunction>> all;
  all.push_back(routing(router));
  return all;
}

Distances CheckedShape::distances() const {
  struct Way {
    std::uint32_t destination, cables, switch_cables;
  };
  const Sample sample = samples().front();
  const std::uint64_t neighbours = nodes() / sample.sources.size();
  std::vector<Way> ways(routers(), {routers(), 0, 0});
  std::vector<std::uint32_t> path;
  Distances found;
  for (const std::uint32_t destination : sample.destinations) {
    ways[destination] = {destination, 0, 0};
    for (const std::uint32_t source : sample.sources) {
      std::uint32_t at = source;
      while (ways[at].destination != destination) {
        path.push_back(at);
        at = far_end({at, next_port(at, destination)}).value_or(End{destination}).router;
      }
      for (; !path.empty(); path.pop_back()) {
        Way& way = ways[path.back()] = ways[at];
        ++way.cables;
        if (std::min(at, path.back()) >= nodes()) ++way.switch_cables;
        at = path.back();
      }
      const bool beside = neighbours > 1 && source / neighbours == destination / neighbours;
      const std::uint32_t cables = beside ? 2 : ways[source].cables;
      found.total += (beside ? neighbours - 1 : neighbours) * cables;
      found.diameter = std::max(found.diameter, cables);
      found.switch_diameter = std::max(found.switch_diameter, ways[source].switch_cables);
    }
  }
  found.total *= nodes() / sample.destinations.size();
  return found;
}

std::vector<std::vector<std::uint32_t>> CheckedShape::node_orders() const {
  return {ids_below(nodes())};
}

std::vector<std::uint32_t> ids_below(std::uint32_t end, std::uint32_t step) {
  std::vector<std::uint32_t> ids;
  for (std::uint32_t id = 0; id < end; id += step) ids.push_back(id);
  return ids;
}

}  // namespace apevp::topology
