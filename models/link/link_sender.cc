#include "models/link/link_sender.h"

#include <algorithm>

namespace apevp {
namespace {

namespace control = regs::control;

// Half the sequence space, so that an old ack can never pass for a new one.
constexpr std::size_t kMostUnacked = regs::footer::kLinkSequence.max() / 2;

constexpr std::uint32_t bit_of(ControlKind kind) { return 1U << static_cast<unsigned>(kind); }

Packet one_hop_on(Packet packet) {
  if (packet.hops < regs::header::kHops.max()) ++packet.hops;
  return packet;
}

}  // namespace

LinkSender::LinkSender(LinkContext& context, Callback confirmed, Callback gave_up)
    : context_(context),
      confirmed_(confirmed),
      gave_up_(gave_up),
      timeout_(context.params.effective_retry_timeout()),
      replay_room_(context.params.replay_words()),
      published_room_(context.params.channels) {}

void LinkSender::recover() {
  state_ = State::kPolling;
  ++poll_id_;
  publish_room();
  poll();
}

void LinkSender::stop() {
  state_ = State::kStopped;
  requests_ = 0;
  attempts_ = 0;
  timer_.stop();
  publish_room();
}

void LinkSender::head(const Packet& packet) {
  // A control word that is due gets the slot straight after a frame.
  if (context_.scheduler.now() == frame_end_) pump();
  unacked_.push(one_hop_on(packet));
  next_replay_ = unacked_.size();
  replay_room_ -= packet.words();
  context_.flow->sent(packet.channel, packet.words());
  ++context_.stats.packets_sent;
  frame_open_ = true;
  send_head(unacked_.back());
  publish_room();
}

void LinkSender::tail(const Packet& packet) {
  unacked_.back() = one_hop_on(packet);
  send_tail(unacked_.back(), unacked_.size() - 1);
  context_.scheduler.at(wire_free_, Phase::kAction, Callback::to<&LinkSender::finish_frame>(this));
}

void LinkSender::control_received(const Control& word) {
  context_.flow->read(word);
  acknowledge(word.get<std::uint16_t>(control::kAck));
  const auto kind = word.get<ControlKind>(control::kKind);
  if (kind == ControlKind::kNak) {
    context_.flow->repeat_news();
    request(ControlKind::kAck);
    if (state_ == State::kRunning) recover();
  } else if (kind == ControlKind::kAnswer && state_ == State::kPolling &&
             word.get(control::kPollId) == poll_id_) {
    context_.log.debug("going back {} packets, to {}", unacked_.size(), oldest_sequence_);
    state_ = State::kRunning;
    next_replay_ = 0;
    take_request(ControlKind::kPoll);
    timer_.stop();
    if (unacked_.empty()) attempts_ = 0;
    pump_.request(context_.clock.edge(context_.scheduler.now()));
    confirmed_();
  }
  publish_room();
}

void LinkSender::request(ControlKind kind) {
  requests_ |= bit_of(kind);
  if (frame_open_) return;
  pump_.request(std::max(wire_free_, context_.clock.edge(context_.scheduler.now())));
}

void LinkSender::answer(std::uint8_t poll_id) {
  answer_id_ = poll_id;
  request(ControlKind::kAnswer);
}

void LinkSender::set_node_status(std::uint8_t status) {
  if (status == node_status_) return;
  node_status_ = status;
  request(ControlKind::kStatus);
}

bool LinkSender::take_request(ControlKind kind) {
  const bool requested = (requests_ & bit_of(kind)) != 0;
  requests_ &= ~bit_of(kind);
  return requested;
}

// Chooses what follows on a free wire. Packets from the router do not pass through here: they
// take the slot after the control word now going, so neither kind of traffic starves the other.
void LinkSender::pump() {
  if (frame_open_) return;
  if (wire_free_ > context_.scheduler.now()) return pump_.request(wire_free_);

  for (const ControlKind kind : {ControlKind::kTrained, ControlKind::kTrain, ControlKind::kAnswer,
                                 ControlKind::kNak, ControlKind::kPoll}) {
    // The idle word before these lets them through to a receiver that is discarding.
    if (take_request(kind)) return send_control(kind, true);
  }
  if (state_ == State::kStopped) return;
  const bool can_replay = state_ == State::kRunning && replaying();
  if (!(can_replay && replay_has_turn_)) {
    if (context_.flow->has_news()) return send_control(ControlKind::kCredit, false);
    for (const ControlKind kind : {ControlKind::kStatus, ControlKind::kAck}) {
      if (take_request(kind)) return send_control(kind, false);
    }
  }
  if (can_replay) return replay_next();
  publish_room();
}

void LinkSender::send_control(ControlKind kind, bool needs_idle) {
  const Time now = context_.scheduler.now();
  const Time start = std::max(now, wire_free_ + (needs_idle ? context_.clock.period : 0));
  WireMessage message;
  message.after_idle = start > wire_free_;
  Control& word = message.word.set(control::kKind, kind);
  if (kind == ControlKind::kTrain || kind == ControlKind::kTrained) {
    word.set(control::kCreditEven, context_.params.buffer / kWordBytes);
  } else {
    word.set(control::kAck, context_.expected_sequence).set(control::kNodeStatus, node_status_);
    context_.flow->write(word);
    requests_ &=
        ~(bit_of(ControlKind::kCredit) | bit_of(ControlKind::kAck) | bit_of(ControlKind::kStatus));
  }
  if (kind == ControlKind::kAnswer) word.set(control::kPollId, answer_id_);
  wire_free_ = start + context_.clock.cycles(kPreambleWords);
  if (kind == ControlKind::kPoll) {
    word.set(control::kPollId, poll_id_);
    timer_.start(wire_free_ + timeout_);
  }
  context_.log.trace("sending {}", name_of(kind));
  context_.wire.send(WireStep::kControl, message, wire_free_ - now);
  replay_has_turn_ = true;
  publish_room();
  if (requests_ != 0 || replaying() || context_.flow->has_news()) pump_.request(wire_free_);
}

void LinkSender::replay_next() {
  const std::size_t index = next_replay_++;
  ++context_.stats.retries;
  send_head(unacked_[index]);
  send_tail(unacked_[index], index);
  pump_.request(wire_free_);
}

void LinkSender::send_head(const Packet& packet) {
  const Time now = context_.scheduler.now();
  frame_start_ = std::max(wire_free_, context_.clock.edge(now));
  replay_has_turn_ = false;
  WireMessage message;
  message.packet = packet;
  message.after_idle = frame_start_ > wire_free_;
  context_.wire.send(WireStep::kHead, message,
                     frame_start_ + context_.clock.cycles(kHeadWords) - now);
}

void LinkSender::send_tail(const Packet& packet, std::size_t index) {
  const Time now = context_.scheduler.now();
  wire_free_ = frame_start_ + context_.clock.cycles(frame_words(*packet.body));
  // Only a padded copy can have fewer stuffed words than its input had, and so be late.
  if (wire_free_ <= now) wire_free_ = context_.clock.edge(now + 1);
  context_.stats.stuffed_words += packet.body->magic_words;
  WireMessage message;
  message.packet = packet;
  message.link_sequence = wrap_link_sequence(oldest_sequence_ + index);
  context_.log.trace("sending packet {}: {} words on channel {}", message.link_sequence,
                     packet.words(), packet.channel);
  context_.wire.send(WireStep::kTail, message, wire_free_ - now);
  if (state_ == State::kRunning && !timer_.running()) timer_.start(wire_free_ + timeout_);
}

void LinkSender::finish_frame() {
  frame_open_ = false;
  frame_end_ = context_.scheduler.now();
  pump_.request(frame_end_);
  PortMessage message;
  context_.router.send(PortStep::kDone, message, 0);
}

void LinkSender::acknowledge(std::uint16_t expected) {
  const std::size_t count = wrap_link_sequence(std::uint64_t{expected} - oldest_sequence_);
  if (count == 0 || count > unacked_.size()) return;
  for (std::size_t i = 0; i < count; ++i) replay_room_ += unacked_.pop().words();
  oldest_sequence_ = expected;
  next_replay_ -= std::min(next_replay_, count);
  attempts_ = 0;
  if (state_ != State::kRunning) return;
  // A frame that is still being cut through starts the timer at its tail.
  const bool awaiting_tail = frame_open_ && wire_free_ <= frame_start_;
  if (next_replay_ == (awaiting_tail ? 1 : 0)) return timer_.stop();
  timer_.start(std::max(context_.scheduler.now(), wire_free_) + timeout_);
}

void LinkSender::poll() {
  timer_.stop();
  if (++attempts_ > context_.params.retry_limit) return gave_up_();
  context_.flow->repeat_news();
  request(ControlKind::kPoll);
}

void LinkSender::timed_out() {
  context_.log.debug("no {} in time", state_ == State::kPolling ? "answer" : "ack");
  // A repeated poll keeps its id, or a time-out shorter than the round trip could never recover.
  if (state_ == State::kPolling) return poll();
  recover();
}

void LinkSender::publish_room() {
  const bool open = state_ == State::kRunning && !replaying() && unacked_.size() < kMostUnacked;
  for (std::size_t index = 0; index < published_room_.size(); ++index) {
    PortMessage message;
    message.channel = static_cast<std::uint8_t>(index);
    message.room = open ? std::min(replay_room_, context_.flow->room(message.channel)) : 0;
    if (message.room == published_room_[index]) continue;
    published_room_[index] = message.room;
    message.word_time = context_.clock.period;
    context_.router.send(PortStep::kRoom, message, 0);
  }
}

}  // namespace apevp
