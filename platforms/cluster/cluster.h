#pragma once

#include "platforms/cluster/board.h"
#include "platforms/cluster/simulation.h"
#include "platforms/config/platform.h"

namespace apevp {

struct ClusterRun {
  Outcome outcome;
  std::vector<HostReport> hosts;
  std::vector<FirmwareCore::Report> firmware;
};

/// Builds every node, and runs until their software has ended or cannot go on.
/// A process can do this once. The models are never destroyed, which would take quadratic time.
ClusterRun run_cluster(const Platform& platform, const RunOptions& options,
                       const NodeSoftware& software);

}  // namespace apevp
