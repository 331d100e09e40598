#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rtl/cosim/plugin/plugin.h"

namespace apevp::cosim {

/// Throws std::runtime_error.
std::unique_ptr<plugin::WaveFile> create_vcd(const std::string& path);

/// A VCD file that Verilator has written, and the dotted scope that replaces its outermost one.
struct VcdPart {
  std::string path;
  std::string scope;
};

/// Signals of type `real` are left out.
void merge_vcds(const std::vector<VcdPart>& parts, plugin::WaveFile& merged);

}  // namespace apevp::cosim
