#pragma once

#include "platforms/cluster/host.h"
#include "platforms/cluster/transcript.h"

namespace apevp {

/// The software of a run, as files.
struct Job {
  std::string program;
  /// From argv[0].
  std::vector<std::string> arguments;
  /// Empty for the bundled native firmware.
  std::string firmware;
  unsigned watchdog_seconds = 0;
  /// If set, gets each line that a node prints.
  std::function<void(std::uint32_t node, std::string_view line)> echo;

  Transcript::Echo echo_of(std::uint32_t node) const {
    if (!echo) return {};
    return [to = echo, node](std::string_view line) { to(node, line); };
  }
};

}  // namespace apevp
