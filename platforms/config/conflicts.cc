#include "platforms/config/conflicts.h"

#include <fmt/core.h>

#include "models/packet/packet.h"
#include "platforms/config/units.h"

namespace apevp::config {
namespace {

std::optional<Conflict> pcie_conflict(const BusParams& bus) {
  constexpr std::uint32_t kSmallestLimit = 128;
  if (bus.kind != BusKind::kPcie) return std::nullopt;
  for (const auto& [key, bytes] : {std::pair{"bus.max_payload", bus.max_payload},
                                   std::pair{"bus.max_read_request", bus.max_read_request}}) {
    if (bytes >= kSmallestLimit) continue;
    return Conflict{key, "bus.kind",
                    fmt::format("{} is {}, but must be at least {} when bus.kind is pcie", key,
                                spell_size(bytes), spell_size(kSmallestLimit))};
  }
  if (bus.max_completion <= bus.max_payload) return std::nullopt;
  return Conflict{"bus.max_completion", "bus.max_payload",
                  fmt::format("bus.max_completion is {}, but on PCIe it cannot exceed "
                              "bus.max_payload, which is {}",
                              spell_size(bus.max_completion), spell_size(bus.max_payload))};
}

// A packet moves only when all of it fits, so a smaller buffer would block it for ever.
std::optional<Conflict> buffer_conflict(const Platform& platform) {
  struct Buffer {
    const char* key;
    std::uint32_t bytes, needed;
    const char* name = key;
  };
  const std::uint32_t payload = platform.nic.max_payload;
  const std::uint32_t packet = packet_words(payload) * kWordBytes;
  std::vector<Buffer> buffers{{"link.buffer", platform.link.buffer, packet},
                              {"link.x.buffer", platform.dimension_links[0].buffer, packet},
                              {"link.y.buffer", platform.dimension_links[1].buffer, packet},
                              {"link.z.buffer", platform.dimension_links[2].buffer, packet},
                              {"link.replay_buffer", platform.link.replay_buffer, packet},
                              {"router.local_buffer", platform.router.local_buffer, packet},
                              {"nic.rx_buffer", platform.nic.rx_buffer, packet},
                              {"nic.tx_buffer", platform.nic.tx_buffer, payload}};
  for (const auto& tier : platform.links.tiers) {
    buffers.push_back({"links", tier.changes.buffer, packet, "a buffer in links"});
  }
  for (const auto& cable : platform.links.cables) {
    buffers.push_back({"links", cable.second.buffer, packet, "a buffer in links"});
  }
  for (const Buffer& buffer : buffers) {
    const bool automatic = buffer.bytes == 0;
    if (automatic || buffer.bytes >= buffer.needed) continue;
    return Conflict{
        buffer.key, "nic.max_payload",
        fmt::format("{} is {}, but one packet needs {} of it when nic.max_payload is {}",
                    buffer.name, spell_size(buffer.bytes), spell_size(buffer.needed),
                    spell_size(payload))};
  }
  return std::nullopt;
}

std::optional<Conflict> framing_conflict(const Platform& platform) {
  if (platform.link.framing != Framing::kNone || !platform.rtl.link.any()) return std::nullopt;
  return Conflict{"rtl.link", "link.framing",
                  "rtl.link needs word stuffing, but link.framing is none"};
}

std::optional<Conflict> channel_conflict(const Platform& platform) {
  if (!platform.routes.deadlock_avoidance || platform.link.channels >= 2) return std::nullopt;
  return Conflict{"link.channels", "router.deadlock_avoidance",
                  "link.channels is 1, but router.deadlock_avoidance needs 2"};
}

}  // namespace

std::optional<Conflict> find_conflict(const Platform& platform) {
  if (auto conflict = pcie_conflict(platform.bus)) return conflict;
  if (auto conflict = buffer_conflict(platform)) return conflict;
  if (auto conflict = framing_conflict(platform)) return conflict;
  return channel_conflict(platform);
}

}  // namespace apevp::config
