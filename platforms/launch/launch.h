#pragma once

#include "platforms/cluster/cluster.h"
#include "platforms/cluster/job.h"

namespace apevp {

/// Boots every node and runs the job on it, with the kinds of host and firmware that the platform
/// chooses. Throws InputError for software that cannot run.
ClusterRun run_job(const Platform& platform, const RunOptions& options, const Job& job);

}  // namespace apevp
