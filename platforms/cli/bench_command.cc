#include <fmt/core.h>

#include "platforms/cli/command.h"
#include "platforms/cli/rtl_options.h"
#include "platforms/cli/software_options.h"
#include "platforms/cli/table.h"
#include "platforms/cluster/torus.h"
#include "platforms/config/text.h"
#include "platforms/config/torus_types.h"
#include "platforms/config/units.h"
#include "platforms/launch/launch.h"

namespace apevp::cli {
namespace {

constexpr std::uint64_t kLargestSize = std::uint64_t{1024} * kMebibyte;
constexpr std::size_t kMostSizes = 1000;

// Each stage ends at a timestamp. The library takes the first and the last, and the NICs the rest.
constexpr std::array<std::pair<const char*, const char*>, 9> kStages{
    {{"doorbell", "doorbell"},
     {"descriptor_fetch", "descriptor"},
     {"tx_translation", "tx_translated"},
     {"data_fetch", "fetched"},
     {"injection", "injected"},
     {"network", "ejected"},
     {"rx_translation", "rx_translated"},
     {"data_write", "written"},
     {"completion", "seen"}}};

std::uint64_t parse_message_size(const std::string& text) {
  const std::uint64_t size = parse_size(text);
  if (size >= 1 && size <= kLargestSize) return size;
  throw InputError(
      fmt::format("{} is not from 1 B to {}", config::quote(text), spell_size(kLargestSize)));
}

std::vector<std::uint64_t> parse_sizes(const std::string& text) {
  std::vector<std::uint64_t> sizes;
  for (const std::string& item : config::split(text, ',')) {
    const std::size_t dots = item.find("..");
    const std::uint64_t first = parse_message_size(item.substr(0, dots));
    const std::uint64_t last =
        dots == std::string::npos ? first : parse_message_size(item.substr(dots + 2));
    if (last < first) throw InputError(config::quote(item) + " ends below its start");
    for (std::uint64_t size = first; size <= last; size *= 2) sizes.push_back(size);
    if (sizes.size() > kMostSizes) throw InputError(fmt::format("more than {} sizes", kMostSizes));
  }
  return sizes;
}

/// The benchmark program's metrics, summed over the nodes.
class Measurements {
 public:
  explicit Measurements(const std::vector<HostReport>& hosts) {
    for (const HostReport& host : hosts) {
      for (const auto& [name, value] : host.metrics) sums_[name] += value;
    }
  }

  double at(std::size_t index, const char* name) const {
    const auto found = sums_.find(fmt::format("{}.{}", index, name));
    return found == sums_.end() ? 0 : found->second;
  }

  double nanoseconds_per_put(std::size_t index, const char* from, const char* to) const {
    return (at(index, to) - at(index, from)) / at(index, "puts") / kNanosecond;
  }

 private:
  std::map<std::string, double> sums_;
};

Json breakdown(const Measurements& measured, std::size_t index) {
  Json stages;
  const char* previous = "begun";
  for (const auto& [stage, stamp] : kStages) {
    stages[stage] = measured.nanoseconds_per_put(index, std::exchange(previous, stamp), stamp);
  }
  return stages;
}

std::string size_of(const Json& row) { return spell_size(row["size_bytes"].get<std::uint64_t>()); }

std::string breakdown_table(const Json& rows) {
  std::vector<const Json*> shown;
  for (const Json& row : rows) {
    if (row["verified"] == false) break;
    shown.resize(std::min<std::size_t>(shown.size(), 1));  // the first and the last
    shown.push_back(&row);
  }
  if (shown.empty()) return "";
  std::vector<TableRow> table{{"stage (ns)"}};
  for (const auto& stage : kStages) table.push_back({stage.first});
  for (const Json* row : shown) {
    auto line = table.begin();
    line->push_back(size_of(*row));
    for (const Json& time : (*row)["breakdown_ns"]) (++line)->push_back(figure(time, 1));
  }
  return '\n' + format_table(table);
}

std::string tables(const Json& rows, bool latency) {
  std::vector<TableRow> table{{"size", latency ? "latency (ns)" : "bandwidth (Gb/s)", "data"}};
  for (const Json& row : rows) {
    table.push_back({size_of(row),
                     latency ? figure(row["latency_ns"], 1) : figure(row["bandwidth_gbps"], 3),
                     row["verified"] == true ? "verified" : "not verified"});
  }
  return format_table(table) + (latency ? breakdown_table(rows) : "");
}

Result bench(const Platform& platform, const Arguments& arguments, bool /*quiet*/) {
  RunOptions options = read_simulation_options(arguments);
  RtlRun rtl(platform, arguments, options.seed, rtl_blocks(platform));
  options.rtl = &rtl.testbed();
  const std::string kind =
      choose(arguments.operands()[1], {"latency", "bandwidth", "bus-read", "bus-write"});
  const bool latency = kind == "latency";
  const bool bus = kind.rfind("bus-", 0) == 0;
  const Torus torus(platform);
  const auto node = [&](const std::string& text) {
    return config::parse_node(text, platform.topology.dims);
  };
  const std::uint32_t from = arguments.parse("from", node);
  if (bus && arguments.given("to")) throw InputError("--to: " + kind + " runs on --from alone");
  const std::uint32_t to = bus                     ? from
                           : arguments.given("to") ? arguments.parse("to", node)
                                                   : (from + 1) % torus.nodes();
  const std::string path = arguments.parse("path", [](const std::string& text) {
    return choose(text, {"host-host", "host-gpu", "gpu-host", "gpu-gpu"});
  });
  const bool bus_on_gpu =
      bus && path.find(kind == "bus-read" ? "gpu-" : "-gpu") != std::string::npos;
  if (bus_on_gpu && platform.gpu.direct != GpuDirect::kRdma) {
    throw InputError(
        fmt::format("--path {}: with gpu.direct {} the NIC reaches only a copy in host memory; use "
                    "--path host-host, or --set gpu.direct=rdma",
                    path, regs::name_of(platform.gpu.direct)));
  }
  const std::string fill = arguments.parse("fill", [](const std::string& text) {
    return choose(text, {"random", "zero", "magic"});
  });
  const std::vector<std::uint64_t> sizes = arguments.parse("sizes", parse_sizes);

  Job job = prepare_job(platform, arguments, read_software_tree(arguments), "bench");
  job.arguments = {"bench", kind, std::to_string(from),        std::to_string(to),
                   path,    fill, std::to_string(options.seed)};
  for (const std::uint64_t size : sizes) job.arguments.push_back(std::to_string(size));
  const ClusterRun finished = run_job(platform, options, job);

  Result result{finished.outcome, options.seed};
  const Measurements measured(finished.hosts);
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const bool verified = measured.at(index, "verified") == (from == to ? 1 : 2);
    Json row{{"size_bytes", sizes[index]}, {"verified", verified}};
    const double each = verified ? measured.nanoseconds_per_put(index, "begun", "seen") : 0;
    if (latency) {
      row["latency_ns"] = verified ? Json(each) : Json();
      row["hops"] = torus.hops(from, to);
      row["breakdown_ns"] = verified ? breakdown(measured, index) : Json();
    } else {
      row["bandwidth_gbps"] =
          each > 0 ? Json(8 * static_cast<double>(sizes[index]) / each) : Json();
      row["messages"] = verified ? static_cast<std::uint64_t>(measured.at(index, "puts")) : 0;
    }
    result.rows.push_back(row);
  }
  result.report = bus ? fmt::format("{} on node {}, {}\n", kind, from, path)
                      : fmt::format("{} from node {} to node {} (hops: {}), {}\n", kind, from, to,
                                    torus.hops(from, to), path);
  result.report += tables(result.rows, latency);
  rtl.finish(result);
  return result;
}

}  // namespace

Command bench_command() {
  Command command;
  command.name = "bench";
  command.operands = "PLATFORM KIND";
  command.least_operands = command.most_operands = 2;
  command.summary = "Measure latency or bandwidth, through the driver, with the data checked";
  command.details =
      "KIND is one of:\n"
      "  latency     half the round trip of a PUT, and where that time goes\n"
      "  bandwidth   payload bits per second of streamed PUTs\n"
      "  bus-read    the DMA engines alone, reading the memory that --path starts in\n"
      "  bus-write   the DMA engines alone, writing the memory that --path ends in\n";
  command.options = {
      {"sizes", "SIZES", "A list such as 32B,4KiB, or a doubling range", "32B..1MiB"},
      {"from", "NODE", "A node id, or coordinates such as 1,2,3", "0"},
      {"to", "NODE", "The same (default the next node)"},
      {"path", "PATH", "host-host, host-gpu, gpu-host or gpu-gpu", "host-host"},
      {"fill", "FILL", "random, zero, or magic: every payload word is stuffed", "random"}};
  for (const Option& option : simulation_options()) command.options.push_back(option);
  for (const Option& option : software_options()) command.options.push_back(option);
  command.run = bench;
  return command;
}

}  // namespace apevp::cli
