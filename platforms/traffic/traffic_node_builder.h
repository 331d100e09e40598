#pragma once

#include <systemc>

#include "platforms/cluster/bare_fabrics.h"
#include "platforms/cluster/simulation.h"
#include "platforms/traffic/traffic_node.h"

namespace apevp {

/// Makes nodes without hosts, which are never destroyed. They are modules joined by sockets where
/// RTL or a timeline needs that, and otherwise the same logic, bare and side by side in memory.
class TrafficNodeBuilder : public sc_core::sc_module {
 public:
  /// The arguments must outlive the nodes.
  TrafficNodeBuilder(const sc_core::sc_module_name& name, const Platform& platform,
                     const RunOptions& options, const Topology& topology);

  static bool needs_modules(const Platform& platform);
  /// Call it outside any module. The node powers on as the simulation starts.
  TrafficNode& build(std::uint32_t node, Flow& flow);

 private:
  void start_of_simulation() override;
  TrafficNode& build_bare(std::uint32_t node, Flow& flow);

  const Platform& platform_;
  const RunOptions& options_;
  const Topology& topology_;
  std::vector<TrafficNode*> nodes_;
  BareFabrics bare_;
};

}  // namespace apevp
