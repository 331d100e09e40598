// What the sources of a traffic run send, and when.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "models/base/random.h"
#include "platforms/replay/traced_message.h"

namespace apevp {

/// How far one source has got. It is all of the source's queue, so an overloaded run takes no more
/// memory than an idle one, and a copy of it can look ahead.
struct Cursor {
  std::uint32_t node = 0;
  /// Of its next packet, from the start of the load. kNever if there is none.
  Time birth = kNever;
  Random random{0, ""};
  /// In a trace: the next message, and how much of it has been sent.
  std::size_t message = 0;
  std::uint64_t offset = 0;
};

struct Emission {
  Time birth;
  std::uint32_t destination;
  std::uint32_t bytes;
  /// Latency is that of messages, and so is taken from this packet.
  bool ends_message;
};

class Workload {
 public:
  virtual ~Workload() = default;
  virtual Cursor start(std::uint32_t node, std::uint64_t seed) const = 0;
  /// Only while the cursor has a birth.
  virtual Emission take(Cursor& cursor) const = 0;
};

enum class Pattern : std::uint8_t {
  kUniform,
  kTornado,
  kNeighbor,
  kBitcomp,
  kTranspose,
  kHotspot,
  kPairing
};
const std::vector<std::string>& pattern_names();

/// Who sends to whom.
struct Destinations {
  /// Throws InputError if the pattern has no meaning on such a torus.
  void check() const;
  std::uint32_t draw(std::uint32_t source, Random& random) const;

  Pattern pattern = Pattern::kUniform;
  std::array<std::uint32_t, 3> dims{1, 1, 1};
  std::uint32_t hot_node = 0;
  double hot_share = 0;
  /// Of a pairing, by source.
  std::vector<std::uint32_t> partners{};
};

/// Each node makes a packet with the same chance in every word time.
class RandomLoad final : public Workload {
 public:
  /// `load` is in words per word time, and no packet is made from `length` on.
  RandomLoad(Destinations destinations, double load, std::uint32_t payload, Time word_time,
             Time length);

  Cursor start(std::uint32_t node, std::uint64_t seed) const override;
  Emission take(Cursor& cursor) const override;
  const Destinations& destinations() const { return destinations_; }

 private:
  void draw_birth(Cursor& cursor, Time earliest) const;

  Destinations destinations_;
  double chance_;
  std::uint32_t payload_;
  Time word_time_;
  Time length_;
};

/// The messages of a trace, cut into packets. Time counts from the first message.
class Replay final : public Workload {
 public:
  /// `messages` are in order of time, and there is one at least.
  Replay(std::vector<TracedMessage> messages, std::uint32_t payload);

  Cursor start(std::uint32_t node, std::uint64_t seed) const override;
  Emission take(Cursor& cursor) const override;

 private:
  void find_birth(Cursor& cursor) const;

  /// By source, and then by time.
  std::vector<TracedMessage> messages_;
  Time origin_;
  std::uint32_t payload_;
};

}  // namespace apevp
