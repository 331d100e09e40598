#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "platforms/cli/command.h"
#include "platforms/cli/rtl_options.h"
#include "platforms/config/nearest.h"
#include "platforms/config/text.h"
#include "platforms/native/native_run.h"

namespace apevp::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> bundled_applications() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(runtime_folder() / "apps", ignored)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string find_application(const std::string& name) {
  const std::vector<std::string> bundled = bundled_applications();
  if (std::count(bundled.begin(), bundled.end(), config::lowercase(name)) != 0) {
    if (std::error_code ignored; fs::is_regular_file(name, ignored)) {
      std::cerr << fmt::format("apevp: running the bundled {0}; for the file, write ./{0}\n", name);
    }
    return runtime_folder() / "apps" / config::lowercase(name);
  }
  std::error_code ignored;
  if (name.find('/') != std::string::npos || fs::exists(name, ignored)) return name;
  if (bundled.empty()) {
    throw InputError(fmt::format("the bundled applications are missing from {}",
                                 (runtime_folder() / "apps").string()));
  }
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

Result run(const Platform& platform, const Arguments& arguments, bool quiet) {
  RunOptions options = read_simulation_options(arguments);
  RtlRun rtl(platform, arguments, options.seed, rtl_blocks(platform));
  options.rtl = &rtl.testbed();
  const std::string name = arguments.operands().size() > 1 ? arguments.operands()[1] : "selftest";
  NativeJob job;
  job.program = find_application(name);
  job.arguments = {fs::path(name).filename()};
  job.arguments.insert(job.arguments.end(), arguments.tail().begin(), arguments.tail().end());
  job.watchdog_seconds = read_watchdog(arguments);
  if (!quiet) {
    job.echo = [](std::uint32_t node, std::string_view line) {
      std::cout << fmt::format("[{}] {}\n", node, line) << std::flush;
    };
  }
  const ClusterRun finished = run_native(platform, options, job);

  Result result{finished.outcome, options.seed};
  for (const HostReport& host : finished.hosts) {
    result.rows.push_back(row_of(result.rows.size(), host));
  }
  const Counters& counters = finished.outcome.counters;
  result.report =
      fmt::format("nodes: {}; packets: {} delivered of {} sent, over {} hops; link retries: {}\n",
                  finished.hosts.size(), counters["packets_delivered"], counters["packets_sent"],
                  counters["packet_hops"], counters["link_retries"]);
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
      "APP is a file made by 'apevp cc', or a bundled application:\n"
      "  selftest                   PUT, GET and SEND on host and GPU memory (the default)\n"
      "  pingpong -- BYTES ROUNDS   a message back and forth between the first and last node\n"
      "  halo -- EDGE STEPS         a stencil problem, checked against a one-node run\n";
  command.options = simulation_options();
  command.options.push_back(watchdog_option());
  command.run = run;
  return command;
}

}  // namespace apevp::cli
