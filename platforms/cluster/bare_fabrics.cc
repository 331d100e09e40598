#include "platforms/cluster/bare_fabrics.h"

#include <sys/mman.h>

#include "models/router/bare_switch.h"

namespace apevp {

Fabric& BareFabrics::build(const std::string& name, const SwitchParams& params) {
  BareSwitch::Specs specs(params.fitted.size());
  for (std::uint32_t port = 0; port < specs.size(); ++port) {
    if (params.fitted[port]) specs[port] = &spec_of(params.link_at(port));
  }
  return *new (allocate(sizeof(BareSwitch))) BareSwitch(name, params, specs);
}

const LinkSpec& BareFabrics::spec_of(const LinkParams& link) {
  return specs_.try_emplace({link.lanes, link.lane_rate, link.latency, link.buffer}, link)
      .first->second;
}

// In huge pages, since every event of a large network would otherwise miss the host's TLB.
void* BareFabrics::allocate(std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} * kMebibyte;
  if (std::align(kCacheLine, bytes, free_, free_bytes_) == nullptr) {
    free_bytes_ = 16 * kHugePage;
    free_ = ::operator new (free_bytes_, std::align_val_t{kHugePage});
    madvise(free_, free_bytes_, MADV_HUGEPAGE);
  }
  free_bytes_ -= bytes;
  return std::exchange(free_, static_cast<char*>(free_) + bytes);
}

}  // namespace apevp
