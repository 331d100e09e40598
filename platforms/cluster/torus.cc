#include "platforms/cluster/torus.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace apevp {
namespace {

constexpr Route kInjected{Route::kLocal, 0};

using Graph = std::vector<std::set<std::size_t>>;

// Extends `path` depth first from its last vertex. On success it is cut down to the cycle.
bool find_cycle(const Graph& graph, std::vector<bool>& seen, std::vector<std::size_t>& path) {
  seen[path.back()] = true;
  for (const std::size_t next : graph[path.back()]) {
    if (const auto start = std::find(path.begin(), path.end(), next); start != path.end()) {
      path.erase(path.begin(), start);
      return true;
    }
    if (seen[next]) continue;
    path.push_back(next);
    if (find_cycle(graph, seen, path)) return true;
    path.pop_back();
  }
  return false;
}

}  // namespace

Torus::Torus(const Platform& platform) : random_ties_(platform.router.ties == Ties::kRandom) {
  std::copy_n(platform.topology.dims.begin(), 3, torus_.dims);
  std::copy_n(platform.routes.dimension_order.begin(), 3, torus_.order);
  torus_.wrap_channel = platform.routes.deadlock_avoidance ? 1 : 0;
}

std::vector<bool> Torus::cabled_ports() const {
  std::vector<bool> cabled;
  for (const std::uint32_t radix : torus_.dims) cabled.insert(cabled.end(), 2, radix > 1);
  return cabled;
}

Torus::End Torus::far_end(End end) const {
  return {ape_torus_step(&torus_, end.node, end.port / 2, end.port % 2 == 0 ? 1 : -1),
          end.port ^ 1};
}

std::uint64_t Torus::cables() const {
  const std::vector<bool> cabled = cabled_ports();
  return std::uint64_t{nodes()} * std::count(cabled.begin(), cabled.end(), true) / 2;
}

std::uint32_t Torus::diameter() const {
  return torus_.dims[0] / 2 + torus_.dims[1] / 2 + torus_.dims[2] / 2;
}

RouteRegisters Torus::routes(std::uint32_t node) const {
  ape_routes computed{};
  ape_torus_routes(&torus_, node, &computed);
  RouteRegisters registers{computed.control};
  std::copy_n(computed.ring, 3, registers.ring.begin());
  std::copy_n(computed.decode, 3, registers.decode.begin());
  return registers;
}

std::uint32_t Torus::hops(std::uint32_t from, std::uint32_t to) const {
  for (std::uint32_t count = 0;; ++count) {
    const Route route = TorusRouting(routes(from)).route(address(to), kInjected);
    if (route.port == Route::kLocal) return count;
    from = far_end({from, route.port}).node;
  }
}

// Dimension order never turns back to an earlier dimension, so any cycle lies within one ring, and
// all the rings of a dimension are alike.
std::vector<std::string> Torus::dependency_cycle() const {
  std::vector<std::string> cycle;
  for (unsigned dimension = 0; dimension < 3 && cycle.empty(); ++dimension) {
    cycle = ring_cycle(dimension);
  }
  return cycle;
}

std::vector<std::string> Torus::ring_cycle(unsigned dimension) const {
  const std::size_t radix = torus_.dims[dimension];
  std::vector<std::uint32_t> ring;
  std::vector<TorusRouting> routers;
  // What a packet may do as it enters the ring: with random ties, go either way.
  std::vector<std::pair<std::size_t, TorusRouting>> entries;
  for (std::size_t position = 0; position < radix; ++position) {
    ring.push_back(ape_torus_step(&torus_, 0, dimension, static_cast<std::int32_t>(position)));
    RouteRegisters registers = routes(ring.back());
    entries.emplace_back(position, routers.emplace_back(registers));
    if (!random_ties_ || radix % 2 != 0) continue;
    const Field reach = regs::router::kDecodePlusReach;
    registers.decode[dimension] ^= reach.with(radix / 2) ^ reach.with(radix / 2 - 1);
    entries.emplace_back(position, TorusRouting(registers));
  }
  // A vertex is a position, a direction and one of two channels.
  const auto vertex = [](std::size_t position, Route route) {
    return position * 4 + std::size_t{route.port} % 2 * 2 + route.channel;
  };
  Graph waits_for(radix * 4);
  for (const std::uint32_t target : ring) {
    const std::uint32_t destination = address(target);
    std::vector<bool> walked(waits_for.size());
    for (const auto& [source, routing] : entries) {
      std::size_t at = source;
      Route route = routing.route(destination, kInjected);
      while (route.port != Route::kLocal && !walked[vertex(at, route)]) {
        const std::size_t held = vertex(at, route);
        walked[held] = true;
        at = (at + (route.port % 2 == 0 ? 1 : radix - 1)) % radix;
        route = routers[at].route(destination,
                                  {static_cast<std::uint16_t>(route.port ^ 1), route.channel});
        if (route.port != Route::kLocal) waits_for[held].insert(vertex(at, route));
      }
    }
  }
  std::vector<bool> seen(waits_for.size());
  for (std::size_t start = 0; start < waits_for.size(); ++start) {
    std::vector<std::size_t> path{start};
    if (seen[start] || !find_cycle(waits_for, seen, path)) continue;
    std::vector<std::string> cycle;
    cycle.reserve(path.size());
    for (const std::size_t channel : path) {
      cycle.push_back(fmt::format("node {} {} channel {}", ring[channel / 4],
                                  torus_port_name(2 * dimension + channel / 2 % 2), channel % 2));
    }
    return cycle;
  }
  return {};
}

}  // namespace apevp
