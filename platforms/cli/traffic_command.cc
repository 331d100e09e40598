#include <fmt/core.h>

#include <iostream>

#include "platforms/cli/command.h"
#include "platforms/cli/rtl_options.h"
#include "platforms/cli/table.h"
#include "platforms/cluster/traffic.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp::cli {
namespace {

// A packet carries its time of birth in the 48 bits of its address.
constexpr Time kLongestPhase = 100 * kSecond;
constexpr std::size_t kMostLoads = 1000;
// A source makes at most one packet per word time, and the shortest packet has two words.
constexpr double kLargestLoad = 2;

std::vector<double> parse_loads(const std::string& text) {
  std::vector<double> loads;
  for (const std::string& item : config::split(text, ',')) {
    loads.push_back(parse_number(item));
    if (loads.back() <= kLargestLoad) continue;
    throw InputError(fmt::format("{} is more than {}; a load of 1 fills one link",
                                 config::quote(item), kLargestLoad));
  }
  if (loads.size() > kMostLoads) throw InputError(fmt::format("more than {} loads", kMostLoads));
  return loads;
}

Time parse_phase(const std::string& text) {
  const Time time = parse_time(text);
  if (time <= kLongestPhase) return time;
  throw InputError(
      fmt::format("{} is more than {}", config::quote(text), spell_time(kLongestPhase)));
}

TrafficParams read_params(const Platform& platform, const Arguments& arguments) {
  TrafficParams params;
  arguments.parse("pattern", [](const std::string& text) { return choose(text, {"uniform"}); });
  params.loads = arguments.parse("load", parse_loads);
  const std::uint64_t payload = arguments.parse("payload", parse_size);
  if (arguments.given("payload") && payload > platform.nic.max_payload) {
    throw InputError(fmt::format("--payload: {} is more than nic.max_payload, which is {}",
                                 spell_size(payload), spell_size(platform.nic.max_payload)));
  }
  params.payload =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(payload, platform.nic.max_payload));
  params.warmup = arguments.parse("warmup", parse_phase);
  params.duration = arguments.parse("duration", parse_phase);
  if (params.duration == 0) throw InputError("--duration: it must be more than 0");
  params.drain = !arguments.given("no-drain");
  return params;
}

void warn_if_unsure(const TrafficPoint& point, const TrafficParams& params) {
  constexpr std::uint64_t kFewestPackets = 100;
  constexpr Time kWarmupTransits = 2;
  constexpr Time kWindowTransits = 4;
  if (point.offered_load == 0) return;
  std::string causes;
  const auto require = [&](const char* option, Time given, Time transits) {
    if (given >= transits * point.transit) return;
    causes += fmt::format("; {} is under {} times the {} that a packet spends in the network",
                          option, transits, format_time(point.transit));
  };
  require("--warmup", params.warmup, kWarmupTransits);
  require("--duration", params.duration, kWindowTransits);
  if (point.latency.count() < kFewestPackets) {
    causes +=
        fmt::format("; only {} packets were measured, so raise --duration", point.latency.count());
  }
  if (causes.empty()) return;
  std::cerr << fmt::format(
      "apevp: warning: at load {}, the figures and 'saturated' may be wrong{}\n",
      point.offered_load, causes);
}

Json row_of(const TrafficPoint& point) {
  Json row{{"offered_load", point.offered_load},
           {"accepted_load", point.accepted_load},
           {"latency_avg_ns", nullptr},
           {"latency_p99_ns", nullptr},
           {"hops_avg", nullptr},
           {"saturated", point.saturated},
           {"packets", point.latency.count()}};
  if (point.latency.count() == 0) return row;
  row["latency_avg_ns"] = point.latency.mean() / kNanosecond;
  row["latency_p99_ns"] = nanoseconds(point.latency.percentile(99));
  row["hops_avg"] = static_cast<double>(point.hops) / static_cast<double>(point.latency.count());
  return row;
}

Result traffic(const Platform& platform, const Arguments& arguments, bool /*quiet*/) {
  RunOptions options = read_simulation_options(arguments);
  if (platform.rtl.dma.any()) {
    std::cerr << "apevp: warning: rtl.dma has no effect, as traffic runs the network alone\n";
  }
  RtlRun rtl(platform, arguments, options.seed, rtl_blocks(platform));
  options.rtl = &rtl.testbed();
  const TrafficParams params = read_params(platform, arguments);
  if (options.dry_run) throw DryRunEnded();
  const TrafficRun finished = run_traffic(platform, options, params);
  Result result{finished.outcome, options.seed};
  std::vector<TableRow> table{
      {"offered", "accepted", "latency (ns)", "p99 (ns)", "hops", "packets", "saturated"}};
  for (const TrafficPoint& point : finished.points) {
    warn_if_unsure(point, params);
    const Json& row = result.rows.emplace_back(row_of(point));
    table.push_back({figure(row["offered_load"], 3), figure(row["accepted_load"], 3),
                     figure(row["latency_avg_ns"], 1), figure(row["latency_p99_ns"], 1),
                     figure(row["hops_avg"], 2), figure(row["packets"], 0),
                     point.saturated ? "yes" : "no"});
  }
  result.report = format_table(table);
  rtl.finish(result);
  return result;
}

}  // namespace

Command traffic_command() {
  Command command;
  command.name = "traffic";
  command.summary = "Put synthetic load on the network alone";
  command.details =
      "Load is header, payload and footer words per node per link word time.\n"
      "Latency includes the wait at the source.\n";
  command.options = {{"pattern", "NAME", "uniform: any node, the source included", "uniform"},
                     {"load", "LOADS", "A list; each is run in turn", "0.1,0.2,0.4"},
                     {"payload", "SIZE", "Of each packet, at most nic.max_payload", "256B"},
                     {"warmup", "TIME", "Before the measured window", "5us"},
                     {"duration", "TIME", "Of the measured window; then the sources stop", "20us"},
                     {"no-drain", "", "Do not wait for the packets that are still under way"}};
  for (const Option& option : simulation_options()) command.options.push_back(option);
  command.run = traffic;
  return command;
}

}  // namespace apevp::cli
