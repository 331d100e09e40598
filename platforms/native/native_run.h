#pragma once

#include "platforms/cluster/cluster.h"

namespace apevp {

struct NativeJob {
  std::string program;
  /// From argv[0].
  std::vector<std::string> arguments;
  unsigned watchdog_seconds = 0;
  /// If set, gets each line that a node prints.
  std::function<void(std::uint32_t node, std::string_view line)> echo;
};

/// Boots every node and runs a native program on it. Throws InputError for one that cannot run.
ClusterRun run_native(const Platform& platform, const RunOptions& options, const NativeJob& job);

}  // namespace apevp
