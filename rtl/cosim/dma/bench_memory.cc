#include "rtl/cosim/dma/bench_memory.h"

#include "models/packet/packet_codec.h"

namespace apevp::cosim::dma {
namespace {

constexpr std::uint32_t kSentinelBytes = 2 * kWordBytes;

}  // namespace

void BenchMemory::map(BusSegment segment, std::uint32_t latency,
                      std::optional<std::uint32_t> faulty, Random& random) {
  Area area{std::vector<std::uint8_t>(segment.length + 2 * kSentinelBytes), latency, {}};
  for (std::uint8_t& byte : area.bytes) byte = static_cast<std::uint8_t>(random.next());
  if (faulty) area.faulty_address = segment.bus_address + *faulty;
  areas_.emplace(segment.bus_address - kSentinelBytes, std::move(area));
}

std::uint32_t BenchMemory::unmap(BusSegment segment, std::uint32_t crc) {
  const auto area = areas_.extract(segment.bus_address - kSentinelBytes);
  return crc32_of(area.mapped().bytes.data(), area.mapped().bytes.size(), crc);
}

void BenchMemory::read(BusSegment source, bool peer, std::uint8_t* data, DmaDone done) {
  record_.event("reads", fmt::format("{} bytes at {:#x}{}", source.length, source.bus_address,
                                     peer ? ", peer-to-peer" : ""));
  if (const std::uint8_t* bytes = access(source, std::move(done))) {
    std::memcpy(data, bytes, source.length);
  }
}

void BenchMemory::write(BusSegment target, const std::uint8_t* data, DmaDone done) {
  record_.event("writes", fmt::format("{} bytes at {:#x}", target.length, target.bus_address));
  if (std::uint8_t* bytes = access(target, std::move(done)))
    std::memcpy(bytes, data, target.length);
}

// The scoreboard has already refused any burst that strays from its segment.
std::uint8_t* BenchMemory::access(BusSegment burst, DmaDone done) {
  auto& [base, area] = *std::prev(areas_.upper_bound(burst.bus_address));
  const bool ok = !area.faulty_address || *area.faulty_address - burst.bus_address >= burst.length;
  Scheduler& scheduler = Scheduler::instance();
  scheduler.at(scheduler.now() + clock_.cycles(area.latency),
               [done = std::move(done), ok] { done(ok); });
  return ok ? area.bytes.data() + (burst.bus_address - base) : nullptr;
}

}  // namespace apevp::cosim::dma
