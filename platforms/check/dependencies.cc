#include "platforms/check/dependencies.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "register_map.h"

namespace apevp::check {

Dependencies::Dependencies(const topology::CheckedShape& shape, bool random_ties, bool by_stage)
    : shape_(shape),
      random_ties_(random_ties),
      stages_(by_stage ? shape.stages() : 0),
      channels_(shape.channels()),
      places_(shape.routers()),
      stage_turns_(stages_ * channels_ * stages_ * channels_) {
  for (std::uint32_t router = shape.nodes(); router < shape.routers(); ++router) {
    switch_ports_ = std::max(switch_ports_, shape.ports(router));
  }
  const std::size_t links =
      by_stage ? shape.routers() * stages_ : link_number({shape.routers(), 0});
  visited_.resize(links * channels_);
}

std::uint32_t Dependencies::link_number(End out) const {
  const std::uint32_t nics = std::min(out.router, shape_.nodes());
  return nics * regs::kLinkPorts + (out.router - nics) * switch_ports_ + out.port;
}

Channel Dependencies::channel(std::uint32_t vertex) const {
  const std::uint32_t link = vertex / channels_;
  const std::uint32_t nic_links = shape_.nodes() * regs::kLinkPorts;
  if (link < nic_links)
    return {{link / regs::kLinkPorts, link % regs::kLinkPorts}, vertex % channels_};
  return {{shape_.nodes() + (link - nic_links) / switch_ports_, (link - nic_links) % switch_ports_},
          vertex % channels_};
}

Dependencies::Router& Dependencies::router_at(std::uint32_t index) {
  if (places_[index] == 0) {
    Router& router = routers_.emplace_back();
    places_[index] = routers_.size();
    if (random_ties_) {
      router.routings = shape_.tossed_routing(index);
    } else {
      router.routings.push_back(shape_.routing(index));
    }
    router.ports = shape_.ports(index);
    const std::size_t sides = router.ports * channels_;
    if (stages_ == 0) router.turns.resize(sides * sides);
  }
  return routers_[places_[index] - 1];
}

void Dependencies::add_edge(Router& router, const Packet& packet, Route to, std::uint32_t awaited) {
  const auto side = [this](Route route) { return route.port * channels_ + route.channel; };
  auto known = stages_ != 0 ? stage_turns_[packet.held * stages_ * channels_ + awaited]
                            : router.turns[side(packet.from) * router.ports * channels_ + side(to)];
  if (!known) edges_.emplace_back(packet.held, awaited);
  known = true;
}

std::uint32_t Dependencies::send(std::uint32_t router, Route route) {
  const End out{router, route.port};
  const std::optional<End> far = shape_.far_end(out);
  if (!far || route.channel >= channels_) {
    throw std::logic_error("a route of " + shape_.router_name(router) + " leads nowhere");
  }
  const std::uint32_t link = stages_ != 0 ? shape_.stage(out) : link_number(out);
  const std::size_t visit = (std::size_t{far->router} * stages_ + link) * channels_ + route.channel;
  const std::uint32_t vertex = link * channels_ + route.channel;
  if (!visited_[visit]) {
    visited_[visit] = true;
    visits_.push_back(visit);
    pending_.push_back(
        {far->router, {static_cast<std::uint16_t>(far->port), route.channel}, vertex});
  }
  return vertex;
}

void Dependencies::follow(const std::vector<std::uint32_t>& sources, std::uint32_t destination) {
  const std::uint32_t address = shape_.address(destination);
  std::vector<Alternative> alternatives;
  for (const std::uint32_t source : sources) pending_.push_back({source, {Route::kLocal, 0}, 0});
  while (!pending_.empty()) {
    const Packet packet = pending_.back();
    pending_.pop_back();
    if (packet.router == destination) continue;
    Router& router = router_at(packet.router);
    for (const auto& routing : router.routings) {
      const Route usual = routing->route(address, packet.from);
      const std::uint32_t awaited = send(packet.router, usual);
      if (packet.from.port != Route::kLocal) add_edge(router, packet, usual, awaited);
      alternatives.clear();
      routing->alternatives(address, packet.from, alternatives);
      for (const Alternative& alternative : alternatives) send(packet.router, alternative.route);
    }
  }
  for (const std::size_t visit : visits_) visited_[visit] = false;
  visits_.clear();
}

void Dependencies::follow_samples() {
  for (const topology::Sample& sample : shape_.samples()) {
    for (const std::uint32_t destination : sample.destinations) follow(sample.sources, destination);
  }
}

namespace {

std::vector<Channel> cycle_of(const Dependencies& links) {
  const std::vector<std::uint32_t> vertices = find_cycle(links.edges());
  std::vector<Channel> cycle(vertices.size());
  std::transform(vertices.begin(), vertices.end(), cycle.begin(),
                 [&links](std::uint32_t vertex) { return links.channel(vertex); });
  return cycle;
}

// A few destinations that lie far apart usually close a cycle, so it looks each time that their
// number has doubled.
std::vector<Channel> search_all_destinations(const topology::CheckedShape& shape,
                                             bool random_ties) {
  constexpr double kGoldenSection = 0.618;
  const std::uint64_t nodes = shape.nodes();
  auto stride = static_cast<std::uint64_t>(kGoldenSection * nodes);
  while (std::gcd(stride, nodes) != 1) ++stride;
  const std::vector<std::uint32_t> sources = shape.samples().front().sources;
  Dependencies links(shape, random_ties, false);
  for (std::uint64_t count = 1; count <= nodes; ++count) {
    links.follow(sources, count * stride % nodes);
    if ((count & (count - 1)) != 0 && count != nodes) continue;
    if (std::vector<Channel> cycle = cycle_of(links); !cycle.empty()) return cycle;
  }
  return {};
}

}  // namespace

std::vector<Channel> dependency_cycle(const topology::CheckedShape& shape, bool random_ties) {
  const bool by_stage = shape.stages() != 0;
  Dependencies sampled(shape, random_ties, by_stage);
  sampled.follow_samples();
  if (!by_stage) return cycle_of(sampled);
  if (find_cycle(sampled.edges()).empty()) return {};
  return search_all_destinations(shape, random_ties);
}

}  // namespace apevp::check
