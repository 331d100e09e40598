#include "platforms/rsp/packet.h"

#include <charconv>
#include <numeric>

namespace apevp::rsp {
namespace {

constexpr char kCtrlC = 3;
constexpr char kEscape = '}';
constexpr char kEscapedBit = 0x20;

std::string checksum_of(std::string_view text) {
  const unsigned sum = std::accumulate(text.begin(), text.end(), 0U);
  return {static_cast<char>(sum)};
}

}  // namespace

PacketReader::Event PacketReader::take(char byte) {
  // A `$` is never part of a packet, so one that was cut short does not take the next with it.
  if (byte == '$') {
    place_ = Place::kPayload;
    payload_.clear();
    checksum_.clear();
  } else if (place_ == Place::kOutside) {
    return byte == kCtrlC ? Event::kInterrupt : byte == '-' ? Event::kNak : Event::kNone;
  } else if (place_ == Place::kChecksum) {
    checksum_ += byte;
    if (checksum_.size() == 2) return check();
  } else if (byte == '#') {
    place_ = Place::kChecksum;
  } else if (payload_.size() <= kLongestPacket) {
    payload_ += byte;
  }
  return Event::kNone;
}

PacketReader::Event PacketReader::check() {
  place_ = Place::kOutside;
  if (payload_.size() > kLongestPacket || from_hex(checksum_) != checksum_of(payload_)) {
    return Event::kDamaged;
  }
  std::string plain;
  bool escaped = false;
  for (const char byte : payload_) {
    if (escaped || byte != kEscape) plain += escaped ? static_cast<char>(byte ^ kEscapedBit) : byte;
    escaped = !escaped && byte == kEscape;
  }
  payload_ = std::move(plain);
  return escaped ? Event::kDamaged : Event::kPacket;
}

std::string frame(std::string_view payload) {
  std::string text;
  for (const char byte : payload) {
    const bool special = byte == '$' || byte == '#' || byte == '*' || byte == kEscape;
    if (special) text += kEscape;
    text += special ? static_cast<char>(byte ^ kEscapedBit) : byte;
  }
  return '$' + text + '#' + to_hex(checksum_of(text));
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  for (const unsigned char byte : bytes) digits += {kDigits[byte / 16], kDigits[byte % 16]};
  return digits;
}

std::optional<std::string> from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2)) {
    const std::optional<std::uint32_t> byte = parse_number(digits.substr(0, 2));
    if (!byte) return std::nullopt;
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

std::optional<std::uint32_t> parse_number(std::string_view digits) {
  std::uint32_t value = 0;
  const char* end = digits.data() + digits.size();
  const auto [last, error] = std::from_chars(digits.data(), end, value, 16);
  return error == std::errc() && last == end ? std::optional(value) : std::nullopt;
}

}  // namespace apevp::rsp
