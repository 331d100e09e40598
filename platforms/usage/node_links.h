#pragma once

#include <vector>

#include "platforms/config/platform.h"

namespace apevp {

/// The link controllers that one node has. A dimension of radix 1 has none.
using NodeLinks = std::vector<LinkParams>;

template <class Visitor>
void for_each_node(const Platform& platform, const Visitor& visit) {
  const auto& dims = platform.topology.dims;
  NodeLinks links;
  for (std::uint32_t node = 0; node < dims[0] * dims[1] * dims[2]; ++node) {
    links.clear();
    for (std::uint32_t port = 0; port < regs::kLinkPorts; ++port) {
      if (dims[port / 2] > 1) links.push_back(platform.link);
    }
    visit(links);
  }
}

}  // namespace apevp
