// The kinds of `bench` that use one node or two. Their program is sw/apps/bench.c.
#include <fmt/format.h>

#include "platforms/cli/benchmark.h"
#include "platforms/cli/table.h"
#include "platforms/cluster/partition.h"
#include "platforms/config/units.h"

namespace apevp::cli {
namespace {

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

double nanoseconds_per_put(const Measurements& measured, const char* from, const char* to) {
  return (measured.sum(to) - measured.sum(from)) / measured.sum("puts") / kNanosecond;
}

Json breakdown(const Measurements& measured) {
  Json stages;
  const char* previous = "begun";
  for (const auto& [stage, stamp] : kStages) {
    stages[stage] = nanoseconds_per_put(measured, std::exchange(previous, stamp), stamp);
  }
  return stages;
}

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
    line->push_back(spell_size((*row)["size_bytes"].get<std::uint64_t>()));
    for (const Json& time : (*row)["breakdown_ns"]) (++line)->push_back(figure(time, 1));
  }
  return '\n' + format_table(table);
}

Json latency_figures(const Measurements* measured, std::uint32_t hops) {
  Json fields{{"latency_ns", nullptr}, {"hops", hops}, {"breakdown_ns", nullptr}};
  if (measured == nullptr) return fields;
  fields["latency_ns"] = nanoseconds_per_put(*measured, "begun", "seen");
  fields["breakdown_ns"] = breakdown(*measured);
  return fields;
}

Json bandwidth_figures(std::uint64_t size, const Measurements* measured) {
  const double each = measured != nullptr ? nanoseconds_per_put(*measured, "begun", "seen") : 0;
  return {
      {"bandwidth_gbps", each > 0 ? Json(8 * static_cast<double>(size) / each) : Json()},
      {"messages", measured != nullptr ? static_cast<std::uint64_t>(measured->sum("puts")) : 0}};
}

/// The router at the start of each hop of the usual route.
std::vector<std::uint32_t> senders_between(const Topology& topology, std::uint32_t from,
                                           std::uint32_t to) {
  std::vector<std::uint32_t> routers;
  for (; from != to; from = topology.far_end({from, topology.next_port(from, to)}).value().router) {
    routers.push_back(from);
  }
  return routers;
}

// A switch is measured when its home is.
std::string via_argument(const Topology& topology, const std::vector<std::uint32_t>& route,
                         std::uint32_t to) {
  const Partition partition(topology);
  std::vector<std::uint32_t> nodes;
  for (const std::uint32_t router : route) {
    const std::uint32_t home = partition.home(router);
    if (home != to && std::count(nodes.begin(), nodes.end(), home) == 0) nodes.push_back(home);
  }
  return fmt::format("--via={}", fmt::join(nodes, ","));
}

}  // namespace

Benchmark pair_benchmark(const Platform& platform, const Arguments& arguments,
                         const BenchRequest& request) {
  const std::string& kind = request.kind;
  const bool bus = kind.rfind("bus-", 0) == 0;
  const Topology& topology = topology_of(platform);
  const std::uint32_t from = node_option(platform, arguments, "from");
  if (bus && arguments.given("to")) throw InputError("--to: " + kind + " runs on --from alone");
  const std::uint32_t to = bus                     ? from
                           : arguments.given("to") ? node_option(platform, arguments, "to")
                                                   : (from + 1) % topology.nodes();
  const bool bus_on_gpu = bus && (kind == "bus-read" ? request.gpu_source() : request.gpu_target());
  if (bus_on_gpu && platform.gpu.direct != GpuDirect::kRdma) {
    throw InputError(
        fmt::format("--path {}: with gpu.direct {} the NIC reaches only a copy in host memory; use "
                    "--path host-host, or --set gpu.direct=rdma",
                    request.path, regs::name_of(platform.gpu.direct)));
  }
  const std::vector<std::uint32_t> route = senders_between(topology, from, to);
  const auto hops = static_cast<std::uint32_t>(route.size());
  Benchmark benchmark{{"bench", kind, std::to_string(from), std::to_string(to), request.path,
                       request.fill, std::to_string(request.seed)},
                      request.sizes,
                      from,
                      to,
                      from == to ? 1U : 2U};
  if (kind == "bandwidth" && from != to && !platform.topology.is_grid()) {
    benchmark.command.insert(benchmark.command.begin() + 1, via_argument(topology, route, to));
  }
  benchmark.title = bus ? fmt::format("{} on node {}, {}\n", kind, from, request.path)
                        : fmt::format("{} from node {} to node {} (hops: {}), {}\n", kind, from, to,
                                      hops, request.path);
  benchmark.figures = bandwidth_figures;
  if (kind == "bandwidth") {
    benchmark.timed_part = [](const Measurements& measured) {
      return static_cast<Time>(measured.sum("seen") - measured.sum("begun"));
    };
  }
  if (kind != "latency") return benchmark;
  if (from != to) benchmark.drive = Drive::kPingPong;
  benchmark.figures = [hops](std::uint64_t /*size*/, const Measurements* measured) {
    return latency_figures(measured, hops);
  };
  benchmark.epilogue = breakdown_table;
  return benchmark;
}

}  // namespace apevp::cli
