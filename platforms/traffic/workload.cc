#include "platforms/traffic/workload.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/packet/packet.h"
#include "platforms/config/input_error.h"

namespace apevp {
namespace {

std::uint32_t nodes_of(const std::array<std::uint32_t, 3>& dims) {
  return dims[0] * dims[1] * dims[2];
}

template <class Distance>
std::uint32_t moved(const std::array<std::uint32_t, 3>& dims, std::uint32_t node,
                    const Distance& distance_of) {
  std::uint32_t result = 0;
  std::uint32_t stride = 1;
  for (const std::uint32_t radix : dims) {
    result += (node / stride + distance_of(radix)) % radix * stride;
    stride *= radix;
  }
  return result;
}

}  // namespace

const std::vector<std::string>& pattern_names() {
  static const std::vector<std::string> kNames{"uniform",   "tornado", "neighbor", "bitcomp",
                                               "transpose", "hotspot", "pairing"};
  return kNames;
}

void Destinations::check() const {
  const std::uint32_t nodes = nodes_of(dims);
  const bool power_of_2 = (nodes & (nodes - 1)) == 0;
  const bool power_of_4 = power_of_2 && __builtin_ctz(nodes) % 2 == 0;
  const auto refuse = [&](const char* what, int base) {
    throw InputError(
        fmt::format("{} {} of a node's id, so it needs a power of {} nodes, but it has {}",
                    pattern_names()[static_cast<std::size_t>(pattern)], what, base, nodes));
  };
  if (pattern == Pattern::kBitcomp && !power_of_2) refuse("inverts the bits", 2);
  if (pattern == Pattern::kTranspose && !power_of_4) refuse("swaps the halves", 4);
  if (pattern == Pattern::kPairing && nodes < 2) throw InputError("pairing needs 2 nodes or more");
}

std::uint32_t Destinations::draw(std::uint32_t source, Random& random) const {
  const std::uint32_t nodes = nodes_of(dims);
  switch (pattern) {
    case Pattern::kTornado:
      return moved(dims, source, [](std::uint32_t radix) { return (radix + 1) / 2 - 1; });
    case Pattern::kNeighbor:
      return moved(dims, source, [](std::uint32_t) { return 1U; });
    case Pattern::kBitcomp:
      return nodes - 1 - source;
    case Pattern::kTranspose: {
      const int half = __builtin_ctz(nodes) / 2;
      return (source << half | source >> half) & (nodes - 1);
    }
    case Pattern::kHotspot:
      if (static_cast<double>(random.next() >> 11) * 0x1p-53 < hot_share) return hot_node;
      break;
    case Pattern::kPairing:
      return partners[source];
    case Pattern::kUniform:
      break;
  }
  return static_cast<std::uint32_t>(random.below(nodes));
}

RandomLoad::RandomLoad(Destinations destinations, double load, std::uint32_t payload,
                       Time word_time, Time length)
    : destinations_(std::move(destinations)),
      chance_(load / packet_words(payload, false)),
      payload_(payload),
      word_time_(word_time),
      length_(length) {}

Cursor RandomLoad::start(std::uint32_t node, std::uint64_t seed) const {
  Cursor cursor{node, kNever, Random(seed, fmt::format("node{}", node))};
  draw_birth(cursor, 0);
  return cursor;
}

Emission RandomLoad::take(Cursor& cursor) const {
  const Emission packet{cursor.birth, destinations_.draw(cursor.node, cursor.random), payload_,
                        true};
  draw_birth(cursor, cursor.birth + word_time_);
  return packet;
}

void RandomLoad::draw_birth(Cursor& cursor, Time earliest) const {
  const Wide birth = earliest + Wide{cursor.random.geometric(chance_)} * word_time_;
  cursor.birth = birth < length_ ? static_cast<Time>(birth) : kNever;
}

Replay::Replay(std::vector<TracedMessage> messages, std::uint32_t payload)
    : messages_(std::move(messages)), origin_(messages_.front().time), payload_(payload) {
  std::stable_sort(messages_.begin(), messages_.end(),
                   [](const auto& one, const auto& other) { return one.source < other.source; });
}

Cursor Replay::start(std::uint32_t node, std::uint64_t /*seed*/) const {
  Cursor cursor{node};
  cursor.message = std::partition_point(messages_.begin(), messages_.end(),
                                        [node](const auto& each) { return each.source < node; }) -
                   messages_.begin();
  find_birth(cursor);
  return cursor;
}

Emission Replay::take(Cursor& cursor) const {
  const TracedMessage& message = messages_[cursor.message];
  const auto bytes =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(payload_, message.bytes - cursor.offset));
  cursor.offset += bytes;
  const Emission packet{cursor.birth, message.destination, bytes, cursor.offset == message.bytes};
  if (packet.ends_message) {
    cursor.offset = 0;
    ++cursor.message;
    find_birth(cursor);
  }
  return packet;
}

void Replay::find_birth(Cursor& cursor) const {
  const bool more =
      cursor.message < messages_.size() && messages_[cursor.message].source == cursor.node;
  cursor.birth = more ? messages_[cursor.message].time - origin_ : kNever;
}

}  // namespace apevp
