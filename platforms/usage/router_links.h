#pragma once

#include <vector>

#include "platforms/config/link_changes.h"

namespace apevp {

/// The link controllers that one node or switch has: one for each cable.
using RouterLinks = std::vector<LinkParams>;

/// Visits each router's links, and whether it is a switch. Where all are alike, one stands for all.
template <class Visitor>
void for_each_router(const Platform& platform, const Visitor& visit) {
  const Topology& topology = topology_of(platform);
  const bool alike = platform.topology.kind == TopologyKind::kTorus && !links_differ(platform);
  RouterLinks links;
  for (std::uint32_t router = 0; router < (alike ? 1 : topology.routers()); ++router) {
    links.clear();
    for (End end{router, 0}; end.port < topology.ports(router); ++end.port) {
      if (topology.far_end(end)) links.push_back(link_at(platform, router, end.port));
    }
    visit(links, router >= topology.nodes());
  }
}

}  // namespace apevp
