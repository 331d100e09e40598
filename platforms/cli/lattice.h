// A four-dimensional lattice, cut over the nodes as lattice QCD codes cut it.
#pragma once

#include <array>
#include <string>

#include "platforms/config/platform.h"

namespace apevp::cli {

/// The sites of one node. X, Y and Z are cut along the nodes' dimensions, and T stays whole.
class LocalLattice {
 public:
  /// `text` is the whole lattice, as XxYxZxT. Throws InputError if it does not divide evenly.
  LocalLattice(const std::string& text, const TopologyParams& topology);

  const std::array<std::uint64_t, 4>& extents() const { return extents_; }
  std::uint64_t sites() const;
  /// Those that need nothing from another node.
  std::uint64_t interior_sites() const;
  /// On each of the two faces. 0 for a dimension that is not cut.
  std::uint64_t face_sites(std::size_t dimension) const;

 private:
  std::array<std::uint64_t, 4> extents_{};
  std::array<bool, 4> cut_{};
};

}  // namespace apevp::cli
