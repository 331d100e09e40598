#pragma once

#include <cstdint>

#include "platforms/ranks/ranks.h"

namespace apevp {

/// Which rank simulates which nodes. Each has a run of ids, which on a torus is a slab.
class Partition {
 public:
  explicit Partition(std::uint32_t nodes, std::uint32_t ranks = Ranks::world().count(),
                     std::uint32_t rank = Ranks::world().index())
      : nodes_(nodes), ranks_(ranks), rank_(rank) {}

  /// This rank's nodes. With more ranks than nodes, some have none.
  std::uint32_t begin() const { return first_of(rank_); }
  std::uint32_t end() const { return first_of(rank_ + 1); }
  std::uint32_t size() const { return end() - begin(); }
  bool has(std::uint32_t node) const { return node >= begin() && node < end(); }

  int owner(std::uint32_t node) const { return static_cast<int>(node * ranks_ / nodes_); }

 private:
  std::uint32_t first_of(std::uint64_t rank) const { return (rank * nodes_ + ranks_ - 1) / ranks_; }

  std::uint64_t nodes_;
  std::uint64_t ranks_;
  std::uint64_t rank_;
};

}  // namespace apevp
