#pragma once

#include "platforms/cluster/simulation.h"

namespace apevp::cli {

/// Keeps the progress line of the simulation. With nothing it clears the line, as whatever prints
/// meanwhile must do first.
void show_run_progress(const std::optional<RunProgress>& progress);

}  // namespace apevp::cli
