// The framing and the encodings of GDB's remote serial protocol.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace apevp::rsp {

/// The most bytes between a packet's `$` and `#`.
inline constexpr std::size_t kLongestPacket = 0x4000;

/// Finds the packets in a stream of bytes.
class PacketReader {
 public:
  enum class Event : std::uint8_t {
    kNone,
    kPacket,
    /// A packet was too long, or its checksum wrong.
    kDamaged,
    /// The other end asks for the last packet again.
    kNak,
    kInterrupt,
  };

  Event take(char byte);
  /// After kPacket, with its escapes undone.
  const std::string& payload() const { return payload_; }

 private:
  enum class Place : std::uint8_t { kOutside, kPayload, kChecksum };

  Event check();

  Place place_ = Place::kOutside;
  std::string payload_;
  std::string checksum_;
};

/// Escapes whatever bytes need it.
std::string frame(std::string_view payload);

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view digits);
/// Empty unless all of the text is a hexadecimal number that fits.
std::optional<std::uint32_t> parse_number(std::string_view digits);

}  // namespace apevp::rsp
