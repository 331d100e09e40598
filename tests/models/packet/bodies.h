#pragma once

#include <cstring>

#include "models/packet/packet_codec.h"
#include "tests/models/simulation.h"

namespace apevp::test {

inline PacketBody body_of(const Payload& words, std::uint32_t length) {
  PacketBody body;
  body.length = length;
  if (length > 0) body.payload = std::make_shared<Payload>(words);
  body.count_magic_words();
  return body;
}

inline PacketBody body_of(const Payload& words) {
  return body_of(words, static_cast<std::uint32_t>(words.size()) * kWordBytes);
}

inline PacketBody random_body(std::uint32_t length, std::uint64_t seed = 1) {
  Payload words(payload_words(length));
  if (length > 0) std::memcpy(bytes_of(words), random_bytes(length, seed).data(), length);
  return body_of(words, length);
}

/// A `raw` packet of this many words, header and footer included.
inline PacketBody body_of_words(std::uint32_t words) {
  return random_body((words - packet_words(0, false)) * kWordBytes);
}

inline Packet packet_of(const PacketBody& body) { return {make_body(body)}; }

inline bool same_contents(const PacketBody& a, const PacketBody& b) {
  const auto fields = [](const PacketBody& body) {
    return std::tie(body.type, body.target_process, body.source_process, body.destination,
                    body.source, body.sequence, body.length, body.address, body.extension,
                    body.magic_words);
  };
  return fields(a) == fields(b) &&
         (a.payload == b.payload || (a.payload && b.payload && *a.payload == *b.payload));
}

}  // namespace apevp::test
