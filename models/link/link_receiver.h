#pragma once

#include <optional>

#include "models/base/fifo.h"
#include "models/link/link_context.h"

namespace apevp {

/// The half of a link that listens to the wire and owns the receive buffers.
///
/// A message with no flipped bits is taken as it is. Any other goes through the word-exact codec,
/// and so does every message when `word_exact` is set.
class LinkReceiver {
 public:
  /// What the other half of the link must hear of.
  class Listener {
   public:
    virtual void control_received(const Control& control) = 0;
    virtual void packet_accepted() = 0;
    virtual void space_freed() = 0;
    virtual void poll_settled(std::uint8_t poll_id, bool fault_since) = 0;
    virtual void fault_met() = 0;

   protected:
    ~Listener() = default;
  };

  LinkReceiver(LinkContext& context, Listener& listener);

  void head(const WireMessage& message);
  void tail(const WireMessage& message);
  void control(const WireMessage& message);
  /// Gives up the packet that is arriving, and takes no more until a poll.
  void stop();

  void grant(std::uint8_t channel) { channels_[channel].granted = true; }
  void release(std::uint8_t channel);

 private:
  struct Entry {
    Packet packet;
    Time head_arrived = 0;
    Time tail_arrived = kNever;
    /// Poisoned here. Its replay reuses its credit, so it returns none.
    bool bad = false;
  };
  struct Channel {
    Fifo<Entry> entries;
    std::uint32_t words = 0;
    bool granted = false;
  };

  bool hears(const WireMessage& message);
  bool needs_codec(const WireMessage& message) const;
  void finish_arrival(std::uint8_t channel, Packet packet);
  void abandon_arrival(std::vector<Word> words_so_far);
  void fault(const char* where);
  void settle_poll();
  void tell_router(PortStep step, std::uint8_t channel);

  LinkContext& context_;
  Listener& listener_;
  std::vector<Channel> channels_;
  /// The channel whose last entry has a head and no tail yet.
  std::optional<std::uint8_t> arriving_;
  std::vector<std::uint32_t> head_flips_;
  std::optional<std::uint8_t> unanswered_poll_;
  bool discarding_ = false;
  bool awaiting_poll_ = true;
  bool bad_copy_draining_ = false;
};

}  // namespace apevp
