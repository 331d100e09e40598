// Running the SystemC kernel, and how a run ended.
#pragma once

#include <string>

#include "models/base/counters.h"
#include "models/base/time.h"
#include "platforms/cluster/misuse_log.h"
#include "platforms/replay/traced_message.h"
#include "rtl/cosim/testbed.h"

namespace apevp {

enum class RunStatus : std::uint8_t { kOk, kFailed, kDeadlock, kTimeout };

struct RunOptions {
  std::uint64_t seed = 1;
  Time time_limit = kEndOfTime;
  /// Never null, though it is empty for a platform with no RTL.
  cosim::Testbed* rtl = nullptr;
  MisusePolicy misuse = MisusePolicy::kWarn;
  MisuseCallback on_misuse{};
  /// Throw DryRunEnded once the input has been checked, before any node is built.
  bool dry_run = false;
  bool record_traffic = false;
};

struct DryRunEnded : std::exception {};

struct Outcome {
  RunStatus status = RunStatus::kOk;
  std::string diagnosis;
  Time simulated = 0;
  Counters counters;
  std::vector<MisuseFinding> misuses{};
  /// If it was recorded. Each node's packets are in the order sent; the nodes mix in any way.
  std::vector<TracedMessage> traffic{};
};

enum class Stop : std::uint8_t { kAtRest, kPaused, kTimeLimit };

/// Runs until nothing is left to do, `pause_simulation` is called, or the time has come.
Stop simulate_until(Time limit);
void pause_simulation();

/// Ends the RTL's run, and adds its cycles to the counters. Its failure replaces any other verdict.
void judge_rtl(cosim::Testbed& rtl, Outcome& outcome);

/// Lets the process open as many files as it may, and returns that number.
std::uint64_t raise_file_limit();

/// Refuses, with an InputError, to build more nodes than the machine has memory for.
void check_fits_machine(std::uint64_t nodes, std::uint64_t bytes_per_node);

}  // namespace apevp
