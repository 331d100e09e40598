#pragma once

#include <optional>

#include "models/base/inline_storage.h"
#include "models/base/meters.h"
#include "models/base/short_fifo.h"
#include "models/link/link_context.h"

namespace apevp {

/// The half of a link that listens to the wire and owns the receive buffers.
///
/// A message with no flipped bits is taken as it is. Any other goes through the word-exact codec,
/// and so does every message when `word_exact` is set.
class LinkReceiver {
 public:
  /// `context` need not be constructed yet.
  LinkReceiver(LinkContext& context, std::uint32_t channels);

  void head(WireMessage& message);
  void tail(WireMessage& message);
  void control(const WireMessage& message);
  /// Gives up the packet that is arriving, and takes no more until a poll.
  void stop();

  void grant(std::uint8_t channel) { channels_[channel].granted = true; }
  void release(std::uint8_t channel);
  std::uint32_t level(std::uint32_t channel) const { return channels_[channel].buffer.level(); }
  void survey(Survey& survey);
  void prefetch() const { apevp::prefetch<sizeof(LinkReceiver)>(this); }

 private:
  struct Entry {
    Packet packet;
    Time head_arrived = 0;
    Time tail_arrived = kNever;
  };
  struct Channel {
    Occupancy buffer;
    /// Of the first entry. A bad one was poisoned here; its replay reuses its credit.
    bool granted = false;
    bool bad = false;
    ShortFifo<Entry, 2> entries;
  };

  bool hears(const WireMessage& message);
  bool needs_codec(const WireMessage& message) const;
  bool decode_head(WireMessage& message);
  bool decode_tail(WireMessage& message);
  void finish_arrival(std::uint8_t channel, Packet packet);
  void abandon_arrival(std::vector<Word> words_so_far);
  void fault(const char* where);
  void settle_poll();
  void tell_router(PortStep step, std::uint8_t channel);

  LinkContext& context_;
  Channel* channels_;
  /// The channel whose last entry has a head and no tail yet.
  std::optional<std::uint8_t> arriving_;
  std::optional<std::uint8_t> unanswered_poll_;
  bool discarding_ = false;
  bool awaiting_poll_ = true;
  bool bad_copy_draining_ = false;
  std::vector<std::uint32_t> head_flips_;
  InlineStorage<Channel, 2> storage_;
};

}  // namespace apevp
