// The kinds of `bench` that use one node or two. Their program is sw/apps/bench.c.
#include <fmt/core.h>

#include "platforms/cli/benchmark.h"
#include "platforms/cli/table.h"
#include "platforms/cluster/torus.h"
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

}  // namespace

Benchmark pair_benchmark(const Platform& platform, const Arguments& arguments,
                         const BenchRequest& request) {
  const std::string& kind = request.kind;
  const bool bus = kind.rfind("bus-", 0) == 0;
  const Torus torus(platform);
  const std::uint32_t from = node_option(platform, arguments, "from");
  if (bus && arguments.given("to")) throw InputError("--to: " + kind + " runs on --from alone");
  const std::uint32_t to = bus                     ? from
                           : arguments.given("to") ? node_option(platform, arguments, "to")
                                                   : (from + 1) % torus.nodes();
  const bool bus_on_gpu = bus && (kind == "bus-read" ? request.gpu_source() : request.gpu_target());
  if (bus_on_gpu && platform.gpu.direct != GpuDirect::kRdma) {
    throw InputError(
        fmt::format("--path {}: with gpu.direct {} the NIC reaches only a copy in host memory; use "
                    "--path host-host, or --set gpu.direct=rdma",
                    request.path, regs::name_of(platform.gpu.direct)));
  }
  const std::uint32_t hops = torus.hops(from, to);
  Benchmark benchmark{{"bench", kind, std::to_string(from), std::to_string(to), request.path,
                       request.fill, std::to_string(request.seed)},
                      request.sizes,
                      from,
                      to,
                      from == to ? 1U : 2U};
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
