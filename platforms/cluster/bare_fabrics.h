#pragma once

#include <array>
#include <map>

#include "models/link/link_spec.h"
#include "models/router/fabric.h"

namespace apevp {

/// Makes routers with their links that are no modules, side by side in memory. They are never
/// destroyed, and need it for as long as they run.
class BareFabrics {
 public:
  Fabric& build(const std::string& name, const SwitchParams& params);
  /// Room for something that belongs beside the latest.
  void* allocate(std::size_t bytes);

 private:
  const LinkSpec& spec_of(const LinkParams& link);

  /// By all that can differ between links.
  std::map<std::array<std::uint64_t, 4>, LinkSpec> specs_;
  void* free_ = nullptr;
  std::size_t free_bytes_ = 0;
};

}  // namespace apevp
