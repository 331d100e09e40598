#pragma once

#include "models/packet/packet.h"

namespace apevp {

/// Takes copies of the packets that a broken link holds, to send them another way.
class Salvager {
 public:
  /// The far end may have got the packet too, if only its ack was lost.
  virtual void salvaged(std::uint32_t port, Packet packet) = 0;

 protected:
  ~Salvager() = default;
};

struct Salvage {
  /// Whether it took a copy. News means nothing beyond its own cable.
  bool take(const Packet& packet) const {
    if (by == nullptr || packet.poisoned || packet.body->type == PacketType::kNews) return false;
    by->salvaged(port, packet);
    return true;
  }

  /// Null while the link is sound.
  Salvager* by = nullptr;
  std::uint32_t port = 0;
};

}  // namespace apevp
