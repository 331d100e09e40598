#include "platforms/cluster/simulation.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <systemc>

#include "models/base/scheduler.h"
#include "platforms/config/input_error.h"

namespace apevp {
namespace {

bool paused = false;

std::uint64_t machine_memory() {
  const auto physical = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::uint64_t container = 0;
  std::ifstream("/sys/fs/cgroup/memory.max") >> container;
  return container != 0 ? std::min(container, physical) : physical;
}

}  // namespace

Stop simulate_until(Time limit) {
  paused = false;
  const Time now = Scheduler::kernel_time();
  if (limit <= now) return Stop::kTimeLimit;
  if (sc_core::sc_start_of_simulation_invoked() && !sc_core::sc_pending_activity()) {
    return Stop::kAtRest;
  }
  sc_core::sc_start(Scheduler::to_kernel(limit - now), sc_core::SC_EXIT_ON_STARVATION);
  if (paused) return Stop::kPaused;
  if (Scheduler::instance().idle()) return Stop::kAtRest;
  return Stop::kTimeLimit;
}

void pause_simulation() {
  paused = true;
  sc_core::sc_pause();
}

void judge_rtl(cosim::Testbed& rtl, Outcome& outcome) {
  // A `final` block would find fault with a run that was cut short.
  if (outcome.status == RunStatus::kOk) rtl.finish();
  outcome.counters.add("rtl_cycles", rtl.cycles());
  if (!rtl.failure()) return;
  outcome.status = RunStatus::kFailed;
  outcome.diagnosis = rtl.diagnosis();
  outcome.simulated = rtl.failure()->time;
}

std::uint64_t raise_file_limit() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_max;
}

void check_fits_machine(std::uint64_t nodes, std::uint64_t bytes_per_node) {
  const std::uint64_t available = machine_memory();
  if (nodes * bytes_per_node <= available) return;
  throw InputError(
      fmt::format("topology.dims: {} nodes need about {} MiB, but this machine has {} MiB", nodes,
                  nodes * bytes_per_node / kMebibyte, available / kMebibyte));
}

}  // namespace apevp
