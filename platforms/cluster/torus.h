#pragma once

#include <string>
#include <vector>

#include "driver/routes.h"
#include "models/router/routing.h"
#include "platforms/config/platform.h"

namespace apevp {

/// The shape of a platform's network, and what follows from its routes.
class Torus {
 public:
  struct End {
    std::uint32_t node;
    std::uint32_t port;
  };

  explicit Torus(const Platform& platform);

  const ape_torus& description() const { return torus_; }
  std::uint32_t nodes() const { return ape_torus_nodes(&torus_); }
  std::uint32_t address(std::uint32_t node) const { return ape_torus_address(&torus_, node); }
  /// Per port. A dimension of radix 1 has no cables, and one of radix 2 has two per pair of nodes.
  std::vector<bool> cabled_ports() const;
  End far_end(End end) const;
  std::uint64_t cables() const;
  std::uint32_t diameter() const;

  /// What the driver would program on this node.
  RouteRegisters routes(std::uint32_t node) const;
  std::uint32_t hops(std::uint32_t from, std::uint32_t to) const;
  /// Channels that can each wait for the next, and the last for the first. Empty if there are none,
  /// and then the routes cannot deadlock.
  std::vector<std::string> dependency_cycle() const;

 private:
  std::vector<std::string> ring_cycle(unsigned dimension) const;

  ape_torus torus_{};
  bool random_ties_;
};

}  // namespace apevp
