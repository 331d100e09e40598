#pragma once

#include <boost/container/static_vector.hpp>

#include "models/bus/dma.h"

namespace apevp {

/// Bytes at contiguous bus addresses.
struct BusSegment {
  std::uint64_t bus_address;
  std::uint32_t length;
};

/// Where the payload of one packet lies. It is at most a page long, so it spans at most two.
using BusSegments = boost::container::static_vector<BusSegment, 2>;

/// Memory as the DMA data path sees it. `data` must live until `done`, and bursts may end in any
/// order.
class BurstPort {
 public:
  /// A `peer` read is of a GPU, by the peer-to-peer protocol.
  virtual void read(BusSegment source, bool peer, std::uint8_t* data, DmaDone done) = 0;
  virtual void write(BusSegment target, const std::uint8_t* data, DmaDone done) = 0;

 protected:
  ~BurstPort() = default;
};

}  // namespace apevp
