#include "models/router/switch.h"

#include "models/link/link.h"
#include "models/router/router.h"

namespace apevp {

BlockFactories BlockFactories::models() {
  return {[](const char* name, const LinkParams& params) {
            return std::make_unique<Link>(name, params,
                                          std::make_unique<CreditFlowControl>(params.channels));
          },
          [](const char* name, const RouterParams& params, std::uint32_t link_ports,
             std::uint32_t channels) {
            return std::make_unique<Router>(name, params, link_ports, channels);
          }};
}

Switch::Switch(const sc_core::sc_module_name& name, const SwitchParams& params,
               const BlockFactories& factories)
    : sc_module(name), links_(params.fitted.size()) {
  router_ = factories.router("router", params.router, link_ports(), params.link.channels);
  for (std::uint32_t port = 0; port < link_ports(); ++port) {
    if (!params.fitted[port]) continue;
    links_[port] = factories.link(fmt::format("link{}", port).c_str(), params.link);
    links_[port]->router.bind(router_->port(port));
  }
}

void Switch::count(Counters& counters) const {
  const auto total = [this](std::uint64_t LinkStats::*counter) {
    std::uint64_t sum = 0;
    for (const auto& link : links_) sum += link ? link->stats().*counter : 0;
    return sum;
  };
  counters.add("packet_hops", total(&LinkStats::packets_received));
  counters.add("link_retries", total(&LinkStats::retries));
  counters.add("link_faults", total(&LinkStats::faults));
  counters.add("headers_corrected", total(&LinkStats::headers_corrected));
  counters.add("stuffed_words", total(&LinkStats::stuffed_words));
  counters.add("packets_poisoned", total(&LinkStats::poisoned));
}

std::vector<std::string> Switch::describe_blocked() const {
  const auto place = [this](Route at) {
    if (at.port >= link_ports()) return std::string("the local port");
    return fmt::format("{} channel {}", torus_port_name(at.port), at.channel);
  };
  std::vector<std::string> lines;
  for (const BlockedPacket& packet : router_->blocked()) {
    std::string line = fmt::format("a packet from {} waits for ", place(packet.from));
    if (!packet.to) {
      lines.push_back(line + "the routes to be enabled");
      continue;
    }
    line += place(*packet.to);
    LinkState state = LinkState::kUp;
    if (const std::uint32_t port = packet.to->port; port < link_ports()) {
      state = links_[port] ? links_[port]->state() : LinkState::kAbsent;
    }
    lines.push_back(line + (state == LinkState::kUp
                                ? fmt::format(", which has room for {} of its {} words",
                                              packet.room, packet.words)
                                : fmt::format(", whose link is down: {}", describe(state))));
  }
  return lines;
}

}  // namespace apevp
