#include "platforms/cluster/network.h"

#include <fmt/core.h>

#include "platforms/cluster/gather.h"
#include "platforms/config/link_changes.h"

namespace apevp {
namespace {

WireEnd name_of(Torus::End end) {
  return {fmt::format("node{}", end.node), torus_port_name(end.port)};
}

}  // namespace

SwitchParams switch_params(const Platform& platform, std::uint32_t node, std::uint64_t seed) {
  SwitchParams params{platform.router, platform.link, Torus(platform).cabled_ports()};
  params.router.seed = seed;
  if (!links_differ(platform)) return params;
  for (std::uint32_t port = 0; port < regs::kLinkPorts; ++port) {
    params.links.push_back(link_at(platform, node, port));
  }
  return params;
}

Network::Network(const sc_core::sc_module_name& name, const Platform& platform, std::uint64_t seed,
                 std::vector<Fabric*> switches)
    : sc_module(name),
      torus_(platform),
      switches_(std::move(switches)),
      phys_(switches_.size() * regs::kLinkPorts) {
  const std::vector<bool> cabled = torus_.cabled_ports();
  for (std::uint32_t node = 0; node < switches_.size(); ++node) {
    for (std::uint32_t port = 0; port < regs::kLinkPorts; port += 2) {
      if (cabled[port]) lay_cable({node, port}, link_at(platform, node, port), seed);
    }
  }
}

void Network::lay_cable(Torus::End plus, const LinkParams& params, std::uint64_t seed) {
  shortest_flight_ = std::min(shortest_flight_, params.flight_time());
  longest_crossing_ =
      std::max(longest_crossing_, params.flight_time() + params.word_clock().cycles(8));
  const std::array ends{plus, torus_.far_end(plus)};
  for (const Torus::End end : ends) {
    if (Fabric* fabric = switches_[end.node]) phys_[index_of(end)] = &fabric->attach_phy(end.port);
  }
  for (unsigned index = 0; index < ends.size(); ++index) {
    const Torus::End far = ends[1 - index];
    Phy* phy = phy_at(ends[index]);
    if (phy == nullptr) continue;
    phy->fit(fmt::format("cable{}{}.end{}", plus.node, torus_port_name(plus.port), index), params,
             seed, phy_at(far), Place::of(far.node, far.port));
  }
  if (!WireObserver::wanted()) return;
  phy_at(ends[1])->observe(params, name_of(ends[0]), name_of(ends[1]));
  phy_at(ends[0])->observe(params, name_of(ends[1]), name_of(ends[0]));
}

void Network::start_of_simulation() {
  for (Phy* phy : phys_) {
    if (phy != nullptr) phy->announce_signal();
  }
}

void Network::set_plugged(Torus::End end, bool plugged) const {
  for (const Torus::End each : {end, torus_.far_end(end)}) {
    if (Phy* phy = phy_at(each)) phy->set_plugged(plugged);
  }
}

void Network::count(Counters& counters) const {
  std::uint64_t errors = 0;
  for (const Phy* phy : phys_) errors += phy != nullptr ? phy->bit_errors() : 0;
  counters.add("bit_errors", errors);
}

void Network::diagnose(Findings& findings, bool at_rest) const {
  std::vector<std::pair<std::uint32_t, std::string>> lines;
  for (std::uint32_t node = 0; node < switches_.size(); ++node) {
    if (switches_[node] == nullptr) continue;
    for (std::uint32_t port = 0; port < regs::kLinkPorts; ++port) {
      const LinkControl* link = switches_[node]->link(port);
      // A link that has not got as far as training is explained by what its driver is doing.
      if (link == nullptr || link->state() <= LinkState::kUp) continue;
      lines.emplace_back(
          node, fmt::format("link {} is down: {}", torus_port_name(port), describe(link->state())));
    }
    // While anything still moves, packets that wait their turn are no finding.
    if (!at_rest) continue;
    for (const std::string& line : switches_[node]->describe_blocked())
      lines.emplace_back(node, line);
  }
  for (const auto& [node, line] : gather_lists(std::move(lines))) findings.add(node, line);
}

}  // namespace apevp
