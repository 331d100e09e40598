#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <numeric>

#include "platforms/cli/awareness_report.h"
#include "platforms/cli/command.h"
#include "platforms/cli/rtl_options.h"
#include "platforms/cli/run_progress.h"
#include "platforms/cli/software_options.h"
#include "platforms/cli/table.h"
#include "platforms/cli/usage_report.h"
#include "platforms/config/nearest.h"
#include "platforms/config/text.h"
#include "platforms/launch/launch.h"
#include "platforms/ranks/ranks.h"

namespace apevp::cli {
namespace {

namespace fs = std::filesystem;

/// The name of the bundled application that the operand means. Empty if it means a file.
std::string bundled_name(const std::string& name, const std::vector<std::string>& bundled) {
  std::error_code ignored;
  for (const std::string& each : bundled) {
    if (config::lowercase(each) != config::lowercase(name)) continue;
    if (fs::is_regular_file(name, ignored)) {
      std::cerr << fmt::format("apevp: running the bundled {0}; for the file, write ./{0}\n", name);
    }
    return each;
  }
  if (name.find('/') != std::string::npos || fs::exists(name, ignored)) return {};
  throw InputError(
      fmt::format("{} is neither a file nor a bundled application ({}); did you mean {}?",
                  config::quote(name), config::one_of(bundled), nearest_name(name, bundled)));
}

Json row_of(std::size_t node, const HostReport& host) {
  Json row{{"node", node}, {"exit_code", nullptr}, {"console", host.console}};
  if (host.exit_code) row["exit_code"] = *host.exit_code;
  Json& metrics = row["metrics"] = Json::object();
  for (const auto& [name, value] : host.metrics) metrics[name] = value;
  return row;
}

std::string metrics_table(const std::vector<HostReport>& hosts) {
  constexpr std::size_t kMostShown = 40;
  std::map<std::string, std::vector<double>> by_name;
  for (const HostReport& host : hosts) {
    for (const auto& [name, value] : host.metrics) by_name[name].push_back(value);
  }
  if (by_name.empty() || by_name.size() > kMostShown) return "";
  std::vector<TableRow> table{{"metric", "nodes", "least", "mean", "most"}};
  for (const auto& [name, values] : by_name) {
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    const double mean =
        std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    table.push_back({config::printable(name), std::to_string(values.size())});
    for (const double value : {*least, mean, *most}) {
      table.back().push_back(fmt::format("{:.6g}", value));
    }
  }
  return '\n' + format_table(table);
}

void add_usage(const Platform& platform, const std::vector<HostReport>& hosts, Result& result) {
  UsageReport report(platform);
  Json& windows = result.fields["windows"] = Json::array();
  for (const Usage& window : windows_of(hosts)) {
    windows.push_back({{"duration_ns", nanoseconds(window.duration)}});
    windows.back().update(report.add_window(window, Drive::kProgram));
  }
  report.add_link_load(0, report.whole());
  constexpr std::size_t kMostShown = 20;
  if (windows.size() > 1 && windows.size() <= kMostShown) {
    std::vector<TableRow> table{{"window", "duration (ns)", "bottleneck"}};
    for (const Json& window : windows) {
      table.push_back({std::to_string(table.size() - 1), figure(window["duration_ns"], 1),
                       window["bottleneck"].get<std::string>()});
    }
    result.report += '\n' + format_table(table);
  }
  report.finish(result);
}

Result run(const Platform& platform, const Arguments& arguments, bool quiet) {
  RunOptions options = read_simulation_options(platform, arguments);
  RtlRun rtl(platform, arguments, options.seed, rtl_blocks(platform));
  options.rtl = &rtl.testbed();
  const std::string name = arguments.operands().size() > 1 ? arguments.operands()[1] : "selftest";
  const SoftwareTree tree = read_software_tree(arguments);
  const std::string bundled = bundled_name(name, tree.applications());
  Job job = prepare_job(platform, arguments, tree, bundled);
  if (bundled.empty()) job.program = name;
  job.arguments = {fs::path(name).filename()};
  job.arguments.insert(job.arguments.end(), arguments.tail().begin(), arguments.tail().end());
  // Only the first rank knows whether standard output is taken, and each has its own consoles.
  if (Ranks::world().broadcast(quiet ? "quiet" : "").empty()) {
    job.echo = [](std::uint32_t node, std::string_view line) {
      show_run_progress(std::nullopt);
      std::cout << fmt::format("[{}] {}\n", node, line) << std::flush;
    };
  }
  const ClusterRun finished = run_job(platform, options, job);

  Result result{finished.outcome, options.seed};
  for (const HostReport& host : finished.hosts) {
    result.rows.push_back(row_of(result.rows.size(), host));
  }
  const Counters& counters = finished.outcome.counters;
  result.report =
      fmt::format("nodes: {}; packets: {} delivered of {} sent, over {} hops; link retries: {}\n",
                  finished.hosts.size(), counters["packets_delivered"], counters["packets_sent"],
                  counters["packet_hops"], counters["link_retries"]);
  report_awareness(platform, result);
  result.report += metrics_table(finished.hosts);
  add_usage(platform, finished.hosts, result);
  rtl.finish(result);
  return result;
}

}  // namespace

Command run_command() {
  Command command;
  command.name = "run";
  command.operands = "PLATFORM [APP] [-- ARGS]";
  command.most_operands = 2;
  command.takes_tail = true;
  command.summary = "Boot every node and run an application";
  command.details =
      "APP is a file made by 'apevp cc', any RV32 ELF file, or a bundled application:\n"
      "  selftest                   PUT, GET and SEND on host and GPU memory (the default)\n"
      "  pingpong -- BYTES ROUNDS   a message back and forth between the first and last node\n"
      "  halo -- EDGE STEPS         a stencil problem, checked against a one-node run\n"
      "  soak -- MESSAGES SEED      checked transfers between random nodes, for use with faults\n";
  command.options = simulation_options();
  for (const Option& option : software_options()) command.options.push_back(option);
  command.run = run;
  return command;
}

}  // namespace apevp::cli
