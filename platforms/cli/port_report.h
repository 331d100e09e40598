#pragma once

#include "platforms/cli/result.h"

namespace apevp::cli {

/// Adds the field `ports` and its table, if the run has read any.
void report_ports(Result& result);

}  // namespace apevp::cli
