#pragma once

#include "models/base/random.h"
#include "rtl/cosim/dma/pins.h"

namespace apevp::cosim::dma {

/// Drives the adapter's half of each handshake. In a cluster it never holds anything back; a bench
/// can make it as awkward as the protocol allows.
class Pacing {
 public:
  struct Habit {
    /// Of the cycles in which it could offer or take, the share in which it does not.
    std::uint32_t stall_percent = 0;
    /// It is ready only after it has seen valid.
    bool waits_for_valid = false;
  };

  Pacing(const Pins& pins, std::uint64_t seed) : pins_(pins), random_(seed, "pacing") {}

  void set_habit(ChannelId id, Habit habit) { habits_[id] = habit; }
  /// Reads, and writes, that memory takes before it has answered them.
  std::uint32_t most_open = ~0U;

  /// Returns whether a new offer starts, which the caller then puts on the pins.
  bool offer(ChannelId id, bool has_item) {
    const Channel& channel = *pins_.channels[id];
    if (channel.stalled()) return false;
    const bool offers = has_item && !stalls(id);
    if (offers != channel.offered()) channel.valid().set(offers);
    if (!offers && channel.offered() && habits_[id].stall_percent != 0) scramble(channel);
    return offers;
  }

  void accept(ChannelId id, bool has_room = true) {
    const Channel& channel = *pins_.channels[id];
    const bool waits = habits_[id].waits_for_valid && !channel.stalled();
    channel.ready().set(has_room && !waits && !stalls(id));
  }

 private:
  bool stalls(ChannelId id) {
    return habits_[id].stall_percent != 0 && random_.below(100) < habits_[id].stall_percent;
  }

  // RTL that looks at a pin without its valid would otherwise get away with the last value.
  void scramble(const Channel& channel) {
    for (const Pin& pin : channel.carried()) {
      pin.width() > 64 ? pin.put(0, Word{{random_.next(), random_.next()}})
                       : pin.set(random_.next());
    }
  }

  const Pins& pins_;
  Random random_;
  std::array<Habit, kChannels> habits_{};
};

}  // namespace apevp::cosim::dma
