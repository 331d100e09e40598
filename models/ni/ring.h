#pragma once

#include <cstdint>
#include <string>

#include "models/bus/dma.h"

namespace apevp {

/// Where a ring lies in host memory.
struct RingPlace {
  std::uint64_t address = 0;
  std::uint32_t entries = 1;
};

/// The process that a ring belongs to.
class RingOwner {
 public:
  virtual void ring_faulted(const std::string& cause) = 0;
  virtual Dma& ring_dma() = 0;

 protected:
  ~RingOwner() = default;
};

}  // namespace apevp
