#pragma once

#include <vector>

#include "platforms/config/link_changes.h"

namespace apevp {

/// The link controllers that one node has. A dimension of radix 1 has none.
using NodeLinks = std::vector<LinkParams>;

/// Where all links are alike, it visits one node for all.
template <class Visitor>
void for_each_node(const Platform& platform, const Visitor& visit) {
  const auto& dims = platform.topology.dims;
  const std::uint32_t nodes = links_differ(platform) ? dims[0] * dims[1] * dims[2] : 1;
  NodeLinks links;
  for (std::uint32_t node = 0; node < nodes; ++node) {
    links.clear();
    for (std::uint32_t port = 0; port < regs::kLinkPorts; ++port) {
      if (dims[port / 2] > 1) links.push_back(link_at(platform, node, port));
    }
    visit(links);
  }
}

}  // namespace apevp
