#include "platforms/cluster/ports.h"

#include <algorithm>

#include "models/ni/endpoint.h"
#include "platforms/config/text.h"
#include "platforms/config/torus_types.h"

namespace apevp {
namespace {

std::string port_name(std::uint32_t port) {
  return port < regs::kLinkPorts ? torus_port_name(port)
                                 : fmt::format("local{}", port - regs::kLinkPorts);
}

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

}  // namespace

void PortSelection::add(const std::string& text, const std::array<std::uint32_t, 3>& dims,
                        std::uint32_t local_ports) {
  const std::size_t colon = text.find(':');
  const std::string node = config::lowercase(config::trim(text.substr(0, colon)));
  const std::uint32_t id = node == "all" ? kEvery : config::parse_node(node, dims);
  if (colon == std::string::npos) {
    wanted_.emplace(id, kEvery);
    return;
  }
  std::vector<std::string> names;
  for (std::uint32_t port = 0; port < regs::kLinkPorts + local_ports; ++port) {
    if (port < regs::kLinkPorts && dims[port / 2] == 1) continue;
    names.push_back(port_name(port));
    if (names.back() != config::lowercase(config::trim(text.substr(colon + 1)))) continue;
    wanted_.emplace(id, port);
    return;
  }
  throw InputError(fmt::format("{} is no port of this platform, which has {}",
                               config::quote(text.substr(colon + 1)), config::one_of(names)));
}

bool PortSelection::has(std::uint32_t node, std::uint32_t port) const {
  return wanted_.count({node, port}) + wanted_.count({node, kEvery}) +
             wanted_.count({kEvery, port}) + wanted_.count({kEvery, kEvery}) !=
         0;
}

void PortSelection::read(std::uint32_t node, Fabric& fabric, const Endpoint& endpoint, Time now,
                         std::vector<PortReading>& readings) const {
  const std::uint32_t links = fabric.link_ports();
  for (std::uint32_t port = 0; !wanted_.empty() && port < links + endpoint.ports().size(); ++port) {
    if (!has(node, port) || (port < links && fabric.link(port) == nullptr)) continue;
    PortReading& reading = readings.emplace_back();
    reading.node = node;
    reading.port = port_name(port);
    reading.stalled = fabric.router().total_stall(port, now);
    if (port < links) {
      read_link(*fabric.link(port), reading);
    } else {
      read_local(endpoint.ports()[port - links]->stats(), reading);
    }
  }
}

}  // namespace apevp
