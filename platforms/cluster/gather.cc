#include "platforms/cluster/gather.h"

#include <deque>

#include "platforms/cluster/cluster.h"

namespace apevp {
namespace {

/// Stands for the program of another rank, whose addresses mean nothing here.
struct KnownPlace final : CodeNames {
  SourceLine name(std::uint64_t /*pc*/, std::uint64_t /*caller*/) const override { return line; }

  SourceLine line;
};

}  // namespace

template <class Archive>
void save(Archive& archive, const CodePlace& place) {
  const SourceLine line = place.source();
  archive(line.function, line.file, line.line);
}

template <class Archive>
void load(Archive& archive, CodePlace& place) {
  static std::deque<KnownPlace> places;
  SourceLine& line = places.emplace_back().line;
  archive(line.function, line.file, line.line);
  place.names = &places.back();
}

template <class Archive>
void serialize(Archive& archive, MisuseFinding& finding) {
  Misuse& first = finding.first;
  archive(finding.node, finding.count, first.kind, first.time, first.subject, first.message,
          first.place);
}

template <class Archive>
void serialize(Archive& archive, TracedMessage& message) {
  archive(message.time, message.source, message.destination, message.bytes);
}

template <class Archive>
void serialize(Archive& archive, HostReport& host) {
  archive(host.exit_code, host.ended, host.state, host.hung, host.struck, host.spinning,
          host.awaited_interrupts, host.console, host.metrics, host.measured.marked,
          host.measured.windows);
}

template <class Archive>
void serialize(Archive& archive, FirmwareCore::Report& report) {
  archive(report.failed, report.trouble);
}

void gather(Outcome& outcome) {
  outcome.counters = gather_sum(std::move(outcome.counters));
  outcome.ports = gather_lists(std::move(outcome.ports));
  std::stable_sort(outcome.ports.begin(), outcome.ports.end(),
                   [](const auto& one, const auto& other) { return one.router < other.router; });
  outcome.traffic = gather_lists(std::move(outcome.traffic));
}

void gather(ClusterRun& run) {
  gather(run.outcome);
  run.hosts = gather_lists(std::move(run.hosts));
  run.firmware = gather_lists(std::move(run.firmware));
}

void gather(std::vector<MisuseFinding>& findings) { findings = gather_lists(std::move(findings)); }

}  // namespace apevp
