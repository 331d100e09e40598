#pragma once

#include "models/router/topology.h"

namespace apevp::check {

/// Calls `use` with the two ends of each cable, the lesser first.
template <class Use>
void for_each_cable(const Topology& topology, const Use& use) {
  for (std::uint32_t router = 0; router < topology.routers(); ++router) {
    for (End near{router, 0}; near.port < topology.ports(router); ++near.port) {
      if (const std::optional<End> far = topology.far_end(near); far && near < *far)
        use(near, *far);
    }
  }
}

}  // namespace apevp::check
