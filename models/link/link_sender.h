#pragma once

#include "models/base/inline_storage.h"
#include "models/base/meters.h"
#include "models/base/short_fifo.h"
#include "models/link/link_context.h"

namespace apevp {

/// The half of a link that owns the outgoing wire: frames, control words and go-back-N replay.
///
/// It shows the router room only while a packet could follow the word now on the wire, so a packet
/// that the router starts always runs to its end and frees the crossbar, whatever the link meets.
class LinkSender {
 public:
  explicit LinkSender(LinkContext& context);

  /// Asks the far end where to go on from. Packets flow once it answers.
  void recover();
  /// Goes silent, keeping the packets that are not acknowledged.
  void stop();
  bool stopped() const { return state_ == State::kStopped; }
  bool running() const { return state_ == State::kRunning; }

  void head(const Packet& packet);
  void tail(const Packet& packet);

  /// Takes the ack and the credits of a control word, and acts on a NAK or an answer.
  void control_received(const Control& control);
  /// Queues a control word. Its contents are filled in when it goes.
  void request(ControlKind kind);
  /// The receiver has taken a packet, or has freed the space of one.
  void acknowledge_packet();
  void give_credit();
  void answer(std::uint8_t poll_id);
  void set_node_status(std::uint8_t status);
  void set_salvaging(bool salvaging);
  void survey(Survey& survey, std::uint32_t port);
  /// Itself, the end of the context before it, and two lines more for flow control and the PHY.
  void prefetch() const {
    apevp::prefetch<sizeof(LinkSender) + 4 * kCacheLine>(reinterpret_cast<const char*>(this) -
                                                         3 * kCacheLine / 2);
  }

 private:
  enum class State : std::uint8_t { kStopped, kPolling, kRunning };

  void wake_pump(Time time);
  void pump_if_due();
  void pump();
  Control make_control(ControlKind kind);
  void send_control(ControlKind kind, bool needs_idle);
  void send_beside_wire();
  void replay_next();
  void send_head(const Packet& packet);
  void send_tail(const Packet& packet, std::uint32_t index);
  void finish_frame();
  void prefetch_finish(unsigned depth) const;
  void prefetch_pump(unsigned depth) const;
  void start_timer(Time from);
  void acknowledge(std::uint16_t expected);
  void poll();
  void timed_out();
  void publish_room();
  bool take_request(ControlKind kind);
  void salvage(Packet& packet) const;
  /// A frame is being cut through, and its tail has yet to come from the router.
  bool awaiting_tail() const { return frame_open_ && wire_free_ <= frame_start_; }
  bool replaying() const { return next_replay_ < unacked_.size(); }
  bool has_more_to_send() const {
    return requests_ != 0 || replaying() || context_.flow.has_news();
  }

  LinkContext& context_;
  Time wire_free_ = 0;
  Time frame_start_ = 0;
  Time frame_end_ = kNever;
  Alarm pump_alarm_;
  BusyTime wire_busy_;
  std::uint32_t* published_room_;

  std::uint32_t next_replay_ = 0;
  std::uint32_t attempts_ = 0;
  std::uint16_t requests_ = 0;  // a bit per ControlKind
  std::uint16_t oldest_sequence_ = 0;
  State state_ = State::kStopped;
  bool frame_open_ = false;  // a packet from the router, until its last word
  bool replay_has_turn_ = false;
  bool replay_unpublished_ = false;  // the router has yet to hear how far it has got
  bool salvaging_ = false;
  std::uint8_t poll_id_ = 0;
  std::uint8_t answer_id_ = 0;
  std::uint8_t node_status_ = 0;
  std::uint32_t replay_words_;

  InlineStorage<std::uint32_t, 2> room_storage_;
  Occupancy replay_buffer_;
  Timer timer_{Callback::to<&LinkSender::timed_out>(this)};
  ShortFifo<Packet, 2> unacked_;
};

}  // namespace apevp
