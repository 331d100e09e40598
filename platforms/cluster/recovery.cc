#include "platforms/cluster/recovery.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/router/relay.h"
#include "platforms/cluster/gather.h"
#include "platforms/cluster/network.h"

namespace apevp {
namespace {

/// What the routers of some ranks have done about one fault.
struct Response {
  void add(const Relay::Deed& deed) {
    using Kind = Relay::Deed::Kind;
    if (deed.kind == Kind::kSalvaged) return merge({kNever, 0, 0, 1});
    if (deed.kind == Kind::kResent) return merge({kNever, 0, deed.time, 0});
    merge({deed.time, deed.time, 0, 0, deed.kind == Kind::kSevered});
  }
  void merge(const Response& other) {
    first_rerouted = std::min(first_rerouted, other.first_rerouted);
    last_rerouted = std::max(last_rerouted, other.last_rerouted);
    resent = std::max(resent, other.resent);
    salvaged += other.salvaged;
    severed = severed || other.severed;
  }
  template <class Archive>
  void serialize(Archive& archive) {
    archive(first_rerouted, last_rerouted, resent, salvaged, severed);
  }

  Time first_rerouted = kNever;
  Time last_rerouted = 0;
  Time resent = 0;
  std::uint64_t salvaged = 0;
  bool severed = false;
};

/// The faults that changed a cable, by the cable, whether it was a repair, and the time.
using Causes = std::map<std::tuple<End, bool, Time>, std::size_t>;

std::vector<Fault> cable_faults(const Platform& platform, Time end) {
  std::vector<Fault> faults;
  std::copy_if(platform.faults.begin(), platform.faults.end(), std::back_inserter(faults),
               [end](const Fault& fault) { return fault.is_of_link() && fault.at <= end; });
  std::stable_sort(faults.begin(), faults.end(),
                   [](const Fault& one, const Fault& other) { return one.at < other.at; });
  return faults;
}

Causes causes_of(const std::vector<Fault>& faults, const Topology& topology) {
  Causes causes;
  std::set<End> unplugged;
  for (std::size_t index = 0; index < faults.size(); ++index) {
    const End end{faults[index].node, faults[index].port};
    const End cable = std::min(end, topology.far_end(end).value());
    const bool repair = faults[index].kind == FaultKind::kLinkUp;
    if (repair ? unplugged.erase(cable) == 0 : !unplugged.insert(cable).second) continue;
    causes.try_emplace({cable, repair, faults[index].at}, index);
  }
  return causes;
}

// A deed is put down to the latest fault of its sort on its cable.
void add_deeds(const Relay& relay, const Causes& causes, std::vector<Response>& responses) {
  for (const Relay::Deed& deed : relay.deeds()) {
    const bool repair = deed.kind == Relay::Deed::Kind::kRejoined;
    auto cause = causes.upper_bound({deed.cable, repair, deed.time});
    if (cause == causes.begin()) continue;
    --cause;
    if (std::get<End>(cause->first) == deed.cable && std::get<bool>(cause->first) == repair) {
      responses[cause->second].add(deed);
    }
  }
}

Relay* relay_at(const Network& network, std::uint32_t router) {
  Fabric* fabric = network.fabric(router);
  return fabric != nullptr ? fabric->relay() : nullptr;
}

}  // namespace

std::optional<Time> Recovery::duration() const {
  if (!last_rerouted || splits_network) return std::nullopt;
  return std::max(*last_rerouted, resent.value_or(0)) - at;
}

std::vector<Recovery> find_recoveries(const Network& network, Time end) {
  const Topology& topology = network.topology();
  const std::vector<Fault> faults = cable_faults(network.platform(), end);
  if (faults.empty() || !network.platform().takes_detours()) return {};
  const Causes causes = causes_of(faults, topology);
  std::vector<Response> mine(faults.size());
  for (std::uint32_t router = 0; router < topology.routers(); ++router) {
    if (const Relay* relay = relay_at(network, router)) add_deeds(*relay, causes, mine);
  }
  const std::vector<std::vector<Response>> ranks = gather_shares(std::move(mine));

  std::vector<Recovery> recoveries(faults.size());
  for (std::size_t index = 0; index < faults.size(); ++index) {
    Response response;
    for (const std::vector<Response>& rank : ranks) response.merge(rank[index]);
    const Fault& fault = faults[index];
    Recovery& recovery = recoveries[index];
    recovery.repair = fault.kind == FaultKind::kLinkUp;
    recovery.router = topology.router_name(fault.node);
    recovery.port = topology.port_name({fault.node, fault.port});
    recovery.at = fault.at;
    recovery.salvaged = response.salvaged;
    recovery.splits_network = response.severed;
    if (response.resent != 0) recovery.resent = response.resent;
    if (response.first_rerouted == kNever) continue;
    recovery.first_rerouted = response.first_rerouted;
    recovery.last_rerouted = response.last_rerouted;
  }
  return recoveries;
}

void add_unreachable(const Network& network, Findings& findings) {
  std::vector<std::uint32_t> cut_off;
  std::vector<std::uint32_t> holding;
  for (std::uint32_t router = 0; router < network.topology().routers(); ++router) {
    const Relay* relay = relay_at(network, router);
    if (relay == nullptr || !relay->damage()) continue;
    if (router < network.topology().nodes() && !relay->damage()->connects(router, 0)) {
      cut_off.push_back(router);
    }
    if (relay->has_stranded()) holding.push_back(router);
  }
  for (const std::uint32_t node : gather_lists(std::move(cut_off))) {
    findings.add(node, "unreachable from node 0");
  }
  holding = gather_lists(std::move(holding));
  std::sort(holding.begin(), holding.end());
  const std::uint32_t nodes = network.topology().nodes();
  const std::string text = "holds packets whose destinations are unreachable from there";
  for (const std::uint32_t router : holding) {
    router < nodes ? findings.add(router, text) : findings.add_switch(router - nodes, text);
  }
}

}  // namespace apevp
