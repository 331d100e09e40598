#include "platforms/cli/run_progress.h"

#include <fmt/core.h>

#include "platforms/cli/progress.h"

namespace apevp::cli {

void show_run_progress(const std::optional<RunProgress>& progress) {
  static Progress line;
  if (!progress) return line.clear();
  if (!line.due()) return;
  line.show(progress->done,
            fmt::format("{}, {} simulated", progress->doing, format_time(progress->now)));
}

}  // namespace apevp::cli
