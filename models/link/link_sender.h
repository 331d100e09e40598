#pragma once

#include "models/base/fifo.h"
#include "models/link/link_context.h"

namespace apevp {

/// The half of a link that owns the outgoing wire: frames, control words and go-back-N replay.
///
/// It shows the router room only while a packet could follow the word now on the wire, so a packet
/// that the router starts always runs to its end and frees the crossbar, whatever the link meets.
class LinkSender {
 public:
  /// `confirmed` runs when a poll is answered, `gave_up` when the retry limit is passed.
  LinkSender(LinkContext& context, Callback confirmed, Callback gave_up);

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
  void answer(std::uint8_t poll_id);
  void set_node_status(std::uint8_t status);

 private:
  enum class State : std::uint8_t { kStopped, kPolling, kRunning };

  void pump();
  void send_control(ControlKind kind, bool needs_idle);
  void replay_next();
  void send_head(const Packet& packet);
  void send_tail(const Packet& packet, std::size_t index);
  void finish_frame();
  void acknowledge(std::uint16_t expected);
  void poll();
  void timed_out();
  void publish_room();
  bool take_request(ControlKind kind);
  bool replaying() const { return next_replay_ < unacked_.size(); }

  LinkContext& context_;
  Callback confirmed_;
  Callback gave_up_;
  Time timeout_;
  std::uint32_t replay_room_;
  State state_ = State::kStopped;

  Fifo<Packet> unacked_;
  std::uint16_t oldest_sequence_ = 0;
  std::size_t next_replay_ = 0;
  std::vector<std::uint32_t> published_room_;

  Time wire_free_ = 0;
  Time frame_start_ = 0;
  bool frame_open_ = false;  // a packet from the router, until its last word
  Time frame_end_ = kNever;
  bool replay_has_turn_ = false;

  std::uint32_t requests_ = 0;  // a bit per ControlKind
  std::uint32_t attempts_ = 0;
  std::uint8_t poll_id_ = 0;
  std::uint8_t answer_id_ = 0;
  std::uint8_t node_status_ = 0;

  /// After arbitration, so that a packet granted at this instant gets the wire.
  Wakeup pump_{Phase::kLaunch, Callback::to<&LinkSender::pump>(this)};
  Timer timer_{Callback::to<&LinkSender::timed_out>(this)};
};

}  // namespace apevp
