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
  /// Where to wait for GDB. Port 0 is any that is free.
  std::optional<std::uint16_t> gdb_port;
  /// If set, gets each line that a node prints.
  std::function<void(std::uint32_t node, std::string_view line)> echo;

  Transcript::Echo echo_of(std::uint32_t node) const {
    if (!echo) return {};
    return [to = echo, node](std::string_view line) { to(node, line); };
  }
};

}  // namespace apevp
