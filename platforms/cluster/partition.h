#pragma once

#include <cstdint>
#include <vector>

#include "models/router/topology.h"
#include "platforms/ranks/ranks.h"

namespace apevp {

/// For each switch, one of the nodes nearest to it. They are spread evenly over the nodes.
std::vector<std::uint32_t> switch_homes(const Topology& topology);

/// Which rank simulates which routers. Each has a run of node ids, which on a torus is a slab, and
/// the switches whose homes those nodes are.
class Partition {
 public:
  Partition(std::uint32_t nodes, std::uint32_t ranks, std::uint32_t rank)
      : nodes_(nodes), ranks_(ranks), rank_(rank) {}
  explicit Partition(const Topology& topology)
      : Partition(topology.nodes(), Ranks::world().count(), Ranks::world().index()) {
    homes_ = switch_homes(topology);
  }

  /// This rank's nodes. With more ranks than nodes, some have none.
  std::uint32_t begin() const { return first_of(rank_); }
  std::uint32_t end() const { return first_of(rank_ + 1); }
  std::uint32_t size() const { return end() - begin(); }

  /// A node is its own home.
  std::uint32_t home(std::uint32_t router) const {
    return router < nodes_ ? router : homes_[router - nodes_];
  }
  bool has(std::uint32_t router) const { return home(router) >= begin() && home(router) < end(); }
  int owner(std::uint32_t router) const { return static_cast<int>(home(router) * ranks_ / nodes_); }

 private:
  std::uint32_t first_of(std::uint64_t rank) const { return (rank * nodes_ + ranks_ - 1) / ranks_; }

  std::uint64_t nodes_;
  std::uint64_t ranks_;
  std::uint64_t rank_;
  std::vector<std::uint32_t> homes_;
};

}  // namespace apevp
