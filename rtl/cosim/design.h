#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "rtl/cosim/plugin/plugin.h"

namespace apevp::cosim {

/// One build of a block's RTL.
struct Design {
  struct Parameter {
    std::string name;
    std::uint64_t value;
    /// The platform keys that it follows from, for messages.
    std::string keys;
  };
  /// "link", "router" or "dma".
  std::string block;
  std::vector<Parameter> parameters;
};

/// A design that has been built and loaded.
struct Library {
  decltype(&apevp_make_model) make_model = nullptr;
  decltype(&apevp_create_fst) create_fst = nullptr;
  std::string* printed = nullptr;
  /// "FILE:LINE: module NAME".
  std::string top;
  /// Whether its `idle_o` may be trusted.
  bool says_idle = false;
  /// Puts the user's own paths back into text that names the files as they were staged.
  std::function<std::string(std::string)> restore_paths;
};

}  // namespace apevp::cosim
