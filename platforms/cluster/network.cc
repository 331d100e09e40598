#include "platforms/cluster/network.h"

namespace apevp {
namespace {

WireEnd name_of(Torus::End end) {
  return {fmt::format("node{}", end.node), torus_port_name(end.port)};
}

}  // namespace

SwitchParams switch_params(const Platform& platform) {
  return {platform.router, platform.link, Torus(platform).cabled_ports()};
}

Network::Network(const Platform& platform, std::uint64_t seed, std::vector<Switch*> switches)
    : torus_(platform), switches_(std::move(switches)), cables_(3 * switches_.size()) {
  for (std::uint32_t node = 0; node < switches_.size(); ++node) {
    for (std::uint32_t port = 0; port < regs::kLinkPorts; port += 2) {
      if (switches_[node]->link(port) == nullptr) continue;
      const Torus::End far = torus_.far_end({node, port});
      auto cable = std::make_unique<Cable>(
          fmt::format("cable{}{}", node, torus_port_name(port)).c_str(), platform.link, seed);
      switches_[node]->link(port)->wire.bind(cable->end(0));
      switches_[far.node]->link(far.port)->wire.bind(cable->end(1));
      cable->observe(platform.link, name_of({node, port}), name_of(far));
      cables_[std::size_t{3} * node + port / 2] = std::move(cable);
    }
  }
}

Cable& Network::cable_at(Torus::End end) const {
  if (end.port % 2 != 0) end = torus_.far_end(end);
  return *cables_[std::size_t{3} * end.node + end.port / 2];
}

void Network::count(Counters& counters) const {
  counters.add("bit_errors", 0);
  for (const auto& cable : cables_) {
    if (cable) cable->count(counters);
  }
}

void Network::diagnose(Findings& findings) const {
  for (std::uint32_t node = 0; node < switches_.size(); ++node) {
    for (std::uint32_t port = 0; port < regs::kLinkPorts; ++port) {
      const LinkBlock* link = switches_[node]->link(port);
      // A link that has not got as far as training is explained by what its driver is doing.
      if (link == nullptr || link->state() <= LinkState::kUp) continue;
      findings.add(
          node, fmt::format("link {} is down: {}", torus_port_name(port), describe(link->state())));
    }
    // While anything still moves, packets that wait their turn are no finding.
    if (!Scheduler::instance().idle()) continue;
    for (const std::string& line : switches_[node]->describe_blocked()) findings.add(node, line);
  }
}

}  // namespace apevp
