#pragma once

#include "platforms/cluster/job.h"
#include "platforms/config/platform.h"

namespace apevp {

/// Hosts that run the job's program natively. The arguments must outlive them.
/// Throws InputError for a program that cannot run.
HostFactory native_hosts(const Platform& platform, const Job& job, const FirmwareImage& firmware);

}  // namespace apevp
