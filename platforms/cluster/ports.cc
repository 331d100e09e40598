#include "platforms/cluster/ports.h"

#include <algorithm>

#include "models/ni/endpoint.h"
#include "platforms/cluster/network.h"
#include "platforms/config/places.h"
#include "platforms/config/text.h"

namespace apevp {
namespace {

std::string local_port_name(std::uint32_t index) { return fmt::format("local{}", index); }

void read_link(const LinkControl& link, PortReading& reading) {
  const LinkStats& stats = link.stats();
  reading.state = name_of(link.state());
  reading.counters = {{"packets_out", stats.packets_sent},
                      {"packets_in", stats.packets_received},
                      {"words_out", stats.words_sent},
                      {"buffer_peak_bytes", stats.buffer_peak},
                      {"retries", stats.retries},
                      {"faults", stats.faults},
                      {"headers_corrected", stats.headers_corrected},
                      {"stuffed_words", stats.stuffed_words},
                      {"packets_poisoned", stats.poisoned}};
}

void read_local(const LocalPort::Stats& stats, PortReading& reading) {
  reading.counters = {{"packets_out", stats.ejected},
                      {"packets_in", stats.injected},
                      {"words_out", stats.words_ejected},
                      {"buffer_peak_bytes", stats.buffer_peak}};
}

/// Of the ports that any of these routers has, each once.
std::vector<std::string> port_names(const Platform& platform, std::uint32_t first,
                                    std::uint32_t end) {
  const Topology& topology = topology_of(platform);
  std::set<std::pair<std::uint32_t, std::string>> ports;
  for (std::uint32_t router = first; router < end; ++router) {
    for (End at{router, 0}; at.port < topology.ports(router); ++at.port) {
      if (topology.far_end(at)) ports.emplace(at.port, topology.port_name(at));
    }
  }
  const std::uint32_t locals = first < topology.nodes() ? platform.router.local_ports : 0;
  std::vector<std::string> names;
  names.reserve(ports.size() + locals);
  for (const auto& port : ports) names.push_back(port.second);
  for (std::uint32_t index = 0; index < locals; ++index) names.push_back(local_port_name(index));
  return names;
}

}  // namespace

void PortSelection::add(const std::string& text, const Platform& platform) {
  const Topology& topology = topology_of(platform);
  const std::size_t colon = text.find(':');
  const std::string who = config::lowercase(config::trim(text.substr(0, colon)));
  const std::uint32_t router = who == "all" ? kEvery : config::parse_router(who, platform.topology);
  if (colon == std::string::npos) {
    wanted_.emplace(router, "");
    return;
  }
  const std::vector<std::string> names = router == kEvery
                                             ? port_names(platform, 0, topology.routers())
                                             : port_names(platform, router, router + 1);
  const std::string port = config::lowercase(config::trim(text.substr(colon + 1)));
  if (std::find(names.begin(), names.end(), port) == names.end()) {
    throw InputError(fmt::format("{} is no port of {}, which has {}",
                                 config::quote(text.substr(colon + 1)),
                                 router == kEvery ? "this platform" : topology.router_name(router),
                                 config::list_ports(names)));
  }
  wanted_.emplace(router, port);
}

bool PortSelection::has(std::uint32_t router, const std::string& port) const {
  return wanted_.count({router, port}) + wanted_.count({router, ""}) +
             wanted_.count({kEvery, port}) + wanted_.count({kEvery, ""}) !=
         0;
}

std::vector<PortReading> PortSelection::read(const Network& network, const Endpoints& endpoints,
                                             Time now) const {
  const Topology& topology = network.topology();
  std::vector<PortReading> readings;
  for (std::uint32_t router = 0; !wanted_.empty() && router < topology.routers(); ++router) {
    Fabric* fabric = network.fabric(router);
    if (fabric == nullptr) continue;
    const std::uint32_t links = fabric->link_ports();
    const std::size_t locals = router < topology.nodes() ? endpoints(router).ports().size() : 0;
    for (std::uint32_t port = 0; port < links + locals; ++port) {
      if (port < links && fabric->link(port) == nullptr) continue;
      const std::string name =
          port < links ? topology.port_name({router, port}) : local_port_name(port - links);
      if (!has(router, name)) continue;
      PortReading& reading = readings.emplace_back();
      reading.router = router;
      reading.port = name;
      reading.stalled = fabric->router().total_stall(port, now);
      if (port < links) {
        read_link(*fabric->link(port), reading);
      } else {
        read_local(endpoints(router).ports()[port - links]->stats(), reading);
      }
    }
  }
  return readings;
}

}  // namespace apevp
