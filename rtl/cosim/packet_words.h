// Packets as the words on pins, and back. Both work on a packet that is still being cut through.
#pragma once

#include <cstdint>
#include <memory>

#include "models/packet/packet.h"

namespace apevp::cosim {

/// Gives out the words of a packet as they become known. The footer's link fields are 0.
class PacketReader {
 public:
  explicit PacketReader(Packet head);

  /// The tail has come, with the final bytes and verdict.
  void complete(const Packet& whole);
  bool is_complete() const { return complete_; }
  const Packet& packet() const { return packet_; }

  std::uint32_t size() const { return size_; }
  /// How many words, from the header, can be read now.
  std::uint32_t known() const;
  Word word(std::uint32_t index) const;

 private:
  Packet packet_;
  std::uint32_t size_;
  bool complete_ = false;
};

/// Builds a packet from its words. The body is handed on with the header, and fills in place.
class PacketAssembler {
 public:
  /// The words taken of the packet under way, or 0 between packets.
  std::uint32_t taken() const { return taken_; }
  /// Returns true if that was the footer.
  bool take(const Word& word);
  /// Ends the packet under way; the words that never came stay 0.
  void abandon();
  /// The packet under way, or the last one.
  const Packet& packet() const { return packet_; }

 private:
  Packet packet_;
  OpenBody body_;
  std::shared_ptr<Payload> payload_;
  std::uint32_t taken_ = 0;
};

}  // namespace apevp::cosim
