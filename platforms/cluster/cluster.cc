#include "platforms/cluster/cluster.h"

#include <algorithm>

#include "platforms/cluster/curfew.h"
#include "platforms/cluster/faults.h"
#include "platforms/cluster/network.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp {
namespace {

// Measured after boot, before the application has allocated anything.
constexpr std::uint64_t kBytesPerBoard = std::uint64_t{160} * kKibibyte;

struct Cluster {
  std::vector<std::unique_ptr<Board>> boards;
  std::optional<Curfew> curfew;
  std::optional<Network> network;
  std::optional<MisuseLog> misuses;
  std::optional<Faults> faults;
  std::vector<TracedMessage> traffic;
};

Faults::Nodes nodes_of(const std::vector<std::unique_ptr<Board>>& boards) {
  const auto has_ended = [](const auto& board) { return board->host().has_ended(); };
  return {[&boards](std::uint32_t node) -> NicModule& { return boards[node]->nic(); },
          [&boards, has_ended] { return std::all_of(boards.begin(), boards.end(), has_ended); }};
}

bool has_failed(const HostReport& host) { return host.exit_code.value_or(0) != 0; }

std::string last_line(std::string_view console) {
  constexpr std::size_t kLongest = 200;
  console = config::trim(console);
  return config::printable(console.substr(console.rfind('\n') + 1, kLongest));
}

void add_findings(const std::vector<HostReport>& hosts, Findings& findings) {
  // Failures come first, since they are why the others wait.
  for (std::uint32_t node = 0; node < hosts.size(); ++node) {
    const HostReport& host = hosts[node];
    if (!has_failed(host) && !host.hung) continue;
    const std::string words = last_line(host.console);
    findings.add(node, host.state + (words.empty() ? "" : ", after printing: " + words));
  }
  for (std::uint32_t node = 0; node < hosts.size(); ++node) {
    if (!hosts[node].exit_code && !hosts[node].hung) findings.add(node, hosts[node].state);
  }
}

void judge(ClusterRun& run, Stop stop, Time limit, const Network& network) {
  const auto any = [&](auto predicate) {
    return std::any_of(run.hosts.begin(), run.hosts.end(), predicate);
  };
  Outcome& outcome = run.outcome;
  const bool unfinished = any([](const HostReport& host) { return !host.exit_code; });
  for (const HostReport& host : run.hosts) {
    outcome.simulated = std::max(outcome.simulated, host.ended);
  }
  if (unfinished) outcome.simulated = stop == Stop::kTimeLimit ? limit : Scheduler::kernel_time();

  const auto firmware_failed = [](const FirmwareCore::Report& report) { return report.failed; };
  if (any(has_failed) || std::any_of(run.firmware.begin(), run.firmware.end(), firmware_failed)) {
    outcome.status = RunStatus::kFailed;
    outcome.diagnosis = "the software failed";
  } else if (!unfinished) {
    return;
  } else if (stop == Stop::kTimeLimit) {
    outcome.status = RunStatus::kTimeout;
    outcome.diagnosis = fmt::format("the time limit of {} has come", spell_time(limit));
  } else {
    outcome.status = RunStatus::kDeadlock;
    outcome.diagnosis = stop == Stop::kPaused ? "a program is stuck" : "nothing more can happen";
  }
  Findings findings;
  for (std::uint32_t node = 0; node < run.firmware.size(); ++node) {
    if (!run.firmware[node].trouble.empty()) findings.add(node, run.firmware[node].trouble);
  }
  add_findings(run.hosts, findings);
  if (outcome.status == RunStatus::kDeadlock) {
    for (std::uint32_t node = 0; node < run.hosts.size(); ++node) {
      if (run.hosts[node].exit_code) findings.add(node, run.hosts[node].state);
    }
  }
  network.diagnose(findings, Scheduler::instance().idle());
  outcome.diagnosis += findings.lines();
}

void check_misuse(Cluster& cluster, const RunOptions& options) {
  MisuseLog& log = cluster.misuses.emplace(options.misuse, options.on_misuse);
  if (options.misuse == MisusePolicy::kOff) return;
  const bool stops = options.misuse == MisusePolicy::kFail;
  for (std::uint32_t node = 0; node < cluster.boards.size(); ++node) {
    cluster.boards[node]->check_misuse([&log, node, stops](const Misuse& misuse) {
      log.add(node, misuse);
      if (stops && sc_core::sc_get_status() == sc_core::SC_RUNNING) pause_simulation();
    });
  }
}

void judge_misuse(Cluster& cluster, MisusePolicy policy, Stop stop, Outcome& outcome) {
  const MisuseLog& log = cluster.misuses.value();
  const bool stopped_run = log.occurrences() != 0;
  for (const auto& board : cluster.boards) board->finish_checking(stop == Stop::kAtRest);
  log.summarise();
  outcome.counters.add("misuses", log.occurrences());
  outcome.misuses = log.findings();
  if (policy != MisusePolicy::kFail || outcome.misuses.empty()) return;
  // What only the end of the run could show leaves the verdict on the run worth reading.
  const bool keeps_verdict = !stopped_run && outcome.status != RunStatus::kOk;
  outcome.diagnosis =
      outcome.misuses.front().text() + (keeps_verdict ? '\n' + outcome.diagnosis : "");
  outcome.status = RunStatus::kFailed;
}

Stop simulate(const Cluster& cluster, Time limit) {
  const Stop stop = simulate_until(limit);
  const auto spins = [](const auto& board) { return board->host().report().spinning; };
  const bool spins_to_limit = stop == Stop::kAtRest && limit < kEndOfTime &&
                              std::any_of(cluster.boards.begin(), cluster.boards.end(), spins);
  return spins_to_limit ? Stop::kTimeLimit : stop;
}

}  // namespace

ClusterRun run_cluster(const Platform& platform, const RunOptions& options,
                       const NodeSoftware& software, Supervisor* supervisor) {
  const std::uint32_t nodes = Torus(platform).nodes();
  check_fits_machine(nodes, kBytesPerBoard);
  static auto& cluster = *new Cluster;
  std::vector<Fabric*> switches;
  for (std::uint32_t node = 0; node < nodes; ++node) {
    cluster.boards.push_back(std::make_unique<Board>(fmt::format("node{}", node).c_str(), platform,
                                                     node, software, options));
    if (options.record_traffic) cluster.boards.back()->record_traffic(cluster.traffic);
    switches.push_back(&cluster.boards.back()->fabric());
  }
  const Network& network =
      cluster.network.emplace("cables", platform, options.seed, std::move(switches));
  check_misuse(cluster, options);
  const Faults& faults = cluster.faults.emplace(platform.faults, network, nodes_of(cluster.boards));

  if (platform.host.cpu != HostCpu::kNative ||
      platform.firmware.kind != FirmwareChoice::Kind::kNative) {
    cluster.curfew.emplace(cluster.boards);
  }

  if (supervisor != nullptr) supervisor->attach(cluster.boards);
  Stop stop = simulate(cluster, options.time_limit);
  while (supervisor != nullptr && supervisor->revives(stop))
    stop = simulate(cluster, options.time_limit);
  const Time end = stop == Stop::kTimeLimit ? options.time_limit : Scheduler::kernel_time();
  ClusterRun run;
  run.outcome.traffic = std::move(cluster.traffic);
  for (const auto& board : cluster.boards) {
    board->host().finish(end, run.outcome.counters);
    run.firmware.push_back(board->firmware().finish(run.outcome.counters));
    run.hosts.push_back(board->host().report());
    board->count(run.outcome.counters);
  }
  network.count(run.outcome.counters);
  faults.conclude(run.outcome.counters);
  judge(run, stop, options.time_limit, network);
  judge_misuse(cluster, options.misuse, stop, run.outcome);
  judge_rtl(*options.rtl, run.outcome);
  return run;
}

}  // namespace apevp
