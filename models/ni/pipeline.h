// The arithmetic with which the data path's model counts the cycles of its RTL.
#pragma once

#include "models/base/fifo.h"
#include "models/base/pieces.h"
#include "models/base/scheduler.h"
#include "models/ni/burst_port.h"
#include "models/packet/packet.h"

namespace apevp::pipeline {

/// Names a clock edge.
using Cycle = std::uint64_t;

/// No AXI burst crosses a multiple of this.
inline constexpr std::uint32_t kBurstBoundary = 4096;
/// From a push to the first pop: a queue in block RAM is written at one edge and read at the next.
inline constexpr Cycle kQueueCycles = 2;

class Edges {
 public:
  explicit Edges(Clock clock) : clock_(clock) {}

  /// The first edge that can see what happens now.
  Cycle next() const { return clock_.cycle_at(scheduler_.now()) + 1; }
  void at(Cycle cycle, Callback callback) {
    scheduler_.at(clock_.cycles(cycle), Phase::kArrival, callback);
  }

 private:
  Scheduler& scheduler_ = Scheduler::instance();
  Clock clock_;
};

struct Burst {
  BusSegment bytes;
  /// Of its first byte in the payload.
  std::uint32_t offset;
  /// The first edge that sees the answer of memory, or 0 until there is one.
  Cycle answered = 0;

  std::uint32_t first_lane() const { return bytes.bus_address % kWordBytes; }
  std::uint32_t beats() const { return payload_words(first_lane() + bytes.length); }
};

using Bursts = boost::container::static_vector<Burst, 2 * BusSegments::static_capacity>;

inline Bursts split_into_bursts(const BusSegments& segments) {
  Bursts bursts;
  std::uint32_t offset = 0;
  for (const BusSegment& segment : segments) {
    for_each_piece(segment.bus_address, segment.length, kBurstBoundary, [&](const Piece& piece) {
      const auto length = static_cast<std::uint32_t>(piece.length);
      bursts.push_back({{segment.bus_address + piece.done, length}, offset});
      offset += length;
      return true;
    });
  }
  return bursts;
}

/// The room in a buffer, where a release may be known before its cycle has come.
class Room {
 public:
  explicit Room(std::uint32_t capacity) : free_(capacity) {}

  /// Whether the releases known so far make this much room.
  bool will_have(std::uint32_t amount) {
    while (free_ < amount && !releases_.empty()) {
      const Release release = releases_.pop();
      free_ += release.amount;
      usable_ = release.cycle + 1;
    }
    return free_ >= amount;
  }
  /// After `will_have`. Returns the first edge at which the room can be used.
  Cycle take(std::uint32_t amount) {
    free_ -= amount;
    return usable_;
  }
  void release(std::uint32_t amount, Cycle cycle) { releases_.push({amount, cycle}); }

 private:
  struct Release {
    std::uint32_t amount;
    Cycle cycle;
  };

  std::uint32_t free_;
  Cycle usable_ = 0;
  Fifo<Release> releases_;
};

}  // namespace apevp::pipeline
