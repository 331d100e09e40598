#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "rtl/cosim/instance.h"

namespace apevp::cosim {

/// Verilator counts a point for each block of statements and each arm of a branch. A point is hit
/// if it is hit in any instance of its module.
struct LineCoverage {
  std::size_t points = 0;
  /// "FILE:LINE" of each point that was never hit.
  std::vector<std::string> missed;
};

/// The instance must have been built with coverage. `scratch` is a file that may be written.
LineCoverage line_coverage(const Instance& instance, const std::filesystem::path& scratch);

}  // namespace apevp::cosim
