#pragma once

#include <functional>

#include "platforms/topology/checked_shape.h"

namespace apevp::check {

/// The narrowest cuts found that part half of the nodes from the others. A switch may be on either
/// side.
struct Bisection {
  std::uint64_t cables = 0;
  /// One way, in the unit of `rate`. If links differ, it may be that of another cut.
  double rate = 0;
  /// Otherwise `cables` is an upper bound.
  bool exact = true;
};

Bisection bisect(const topology::CheckedShape& shape, const std::function<double(End)>& rate);

}  // namespace apevp::check
