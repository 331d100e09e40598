#pragma once

#include "models/ni/burst_port.h"
#include "rtl/cosim/bench.h"

namespace apevp::cosim::dma {

/// The memory of a bench: an area of random bytes for each segment, with sentinels on both sides.
/// Its faults belong to addresses, so they strike the same packets however bursts are cut.
class BenchMemory final : public BurstPort {
 public:
  BenchMemory(Clock clock, Record& record) : clock_(clock), record_(record) {}

  /// Bursts take `latency` cycles. One that touches byte `faulty` of the segment fails.
  void map(BusSegment segment, std::uint32_t latency, std::optional<std::uint32_t> faulty,
           Random& random);
  /// Continues a CRC over the area and its sentinels, and forgets the area.
  std::uint32_t unmap(BusSegment segment, std::uint32_t crc);

  void read(BusSegment source, bool peer, std::uint8_t* data, DmaDone done) override;
  void write(BusSegment target, const std::uint8_t* data, DmaDone done) override;

 private:
  struct Area {
    std::vector<std::uint8_t> bytes;
    std::uint32_t latency;
    std::optional<std::uint64_t> faulty_address;
  };

  /// Schedules `done`, and gives the bytes, or null if the burst fails.
  std::uint8_t* access(BusSegment burst, DmaDone done);

  Clock clock_;
  Record& record_;
  /// By the address of the first sentinel.
  std::map<std::uint64_t, Area> areas_;
};

}  // namespace apevp::cosim::dma
