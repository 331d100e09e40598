#include "models/link/link_sender.h"

#include <algorithm>

#include "models/link/link_controller.h"

namespace apevp {
namespace {

namespace control = regs::control;

// Half the sequence space, so that an old ack can never pass for a new one.
constexpr std::size_t kMostUnacked = regs::footer::kLinkSequence.max() / 2;

// Without framing an ack rides on the next credit, unless this many packets have come meanwhile.
constexpr std::uint16_t kAckInterval = 256;

constexpr std::uint32_t bit_of(ControlKind kind) { return 1U << static_cast<unsigned>(kind); }

// Any control word but those of training answers all of these.
constexpr std::uint32_t kRoutineRequests =
    bit_of(ControlKind::kCredit) | bit_of(ControlKind::kAck) | bit_of(ControlKind::kStatus);

bool traced() { return Logger::enabled(Component::kLink, Level::kTrace); }

Packet one_hop_on(Packet packet) {
  if (packet.hops < regs::header::kHops.max()) ++packet.hops;
  return packet;
}

}  // namespace

LinkSender::LinkSender(LinkContext& context)
    : context_(context), replay_words_(context.spec.params.replay_words()) {
  published_room_ = room_storage_.allocate(context.spec.params.channels);
}

void LinkSender::survey(Survey& survey, std::uint32_t port) {
  survey.resource(Resource::kWire, port, wire_busy_);
  if (context_.spec.framed)
    survey.buffer("link_replay", replay_words_ * kWordBytes, replay_buffer_);
}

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
  const Time now = context_.now();
  if (now == frame_end_) pump();
  const std::uint32_t words = packet.words();
  unacked_.push(one_hop_on(packet));
  next_replay_ = unacked_.size();
  replay_buffer_.add(words * kWordBytes, now);
  context_.flow.sent(packet.channel, words);
  ++context_.stats.packets_sent;
  context_.stats.words_sent += words;
  frame_open_ = true;
  send_head(unacked_.back());
  publish_room();
}

void LinkSender::tail(const Packet& packet) {
  unacked_.back() = one_hop_on(packet);
  if (salvaging_) salvage(unacked_.back());
  send_tail(unacked_.back(), unacked_.size() - 1);
  Scheduler::instance().at(wire_free_, Phase::kAction,
                           Callback::to<&LinkSender::finish_frame>(this),
                           prefetcher<&LinkSender::prefetch_finish, LinkSender>);
}

void LinkSender::control_received(const Control& word) {
  context_.flow.read(word);
  acknowledge(word.get<std::uint16_t>(control::kAck));
  const auto kind = word.get<ControlKind>(control::kKind);
  if (kind == ControlKind::kNak) {
    context_.flow.repeat_news();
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
    wake_pump(context_.spec.clock.edge(context_.now()));
    context_.link.confirm();
  }
  publish_room();
}

void LinkSender::request(ControlKind kind) {
  requests_ |= bit_of(kind);
  if (frame_open_) return;
  wake_pump(std::max(wire_free_, context_.spec.clock.edge(context_.now())));
}

void LinkSender::acknowledge_packet() {
  if (context_.spec.framed) return request(ControlKind::kAck);
  if (context_.expected_sequence % kAckInterval == 0) send_beside_wire();
}

void LinkSender::give_credit() {
  context_.spec.framed ? request(ControlKind::kCredit) : send_beside_wire();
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

void LinkSender::set_salvaging(bool salvaging) {
  salvaging_ = salvaging;
  const std::uint32_t whole = unacked_.size() - (awaiting_tail() ? 1 : 0);
  for (std::uint32_t index = 0; index < whole; ++index) salvage(unacked_[index]);
}

// The original keeps its number and its credit, so the link can go on where it stopped. Poisoned,
// it cannot pass for a new packet however long the repair takes.
void LinkSender::salvage(Packet& packet) const {
  Packet copy = packet;
  --copy.hops;
  if (context_.link.salvage().take(copy)) packet.poisoned = true;
}

bool LinkSender::take_request(ControlKind kind) {
  const bool requested = (requests_ & bit_of(kind)) != 0;
  requests_ &= ~bit_of(kind);
  return requested;
}

// After arbitration, so that a packet granted at this instant gets the wire.
void LinkSender::wake_pump(Time time) {
  if (!pump_alarm_.set(time)) return;
  Scheduler::instance().at(time, Phase::kLaunch, Callback::to<&LinkSender::pump_if_due>(this),
                           prefetcher<&LinkSender::prefetch_pump, LinkSender>);
}

void LinkSender::prefetch_pump(unsigned depth) const {
  if (depth == 0) prefetch();
}

void LinkSender::pump_if_due() {
  if (pump_alarm_.rings(context_.now())) pump();
}

// Chooses what follows on a free wire. Packets from the router do not pass through here: they
// take the slot after the control word now going, so neither kind of traffic starves the other.
void LinkSender::pump() {
  if (frame_open_) return;
  if (wire_free_ > context_.now()) return wake_pump(wire_free_);

  if ((requests_ & ~kRoutineRequests) != 0) {
    for (const ControlKind kind : {ControlKind::kTrained, ControlKind::kTrain, ControlKind::kAnswer,
                                   ControlKind::kNak, ControlKind::kPoll}) {
      // The idle word before these lets them through to a receiver that is discarding.
      if (take_request(kind)) return send_control(kind, context_.spec.framed);
    }
  }
  if (state_ == State::kStopped) return;
  const bool can_replay = state_ == State::kRunning && replaying();
  if (!(can_replay && replay_has_turn_)) {
    if (context_.flow.has_news()) return send_control(ControlKind::kCredit, false);
    for (const ControlKind kind : {ControlKind::kStatus, ControlKind::kAck}) {
      if (take_request(kind)) return send_control(kind, false);
    }
  }
  if (can_replay) return replay_next();
  if (replay_unpublished_) publish_room();
}

Control LinkSender::make_control(ControlKind kind) {
  Control word = Control{}.set(control::kKind, kind);
  if (kind == ControlKind::kTrain || kind == ControlKind::kTrained) {
    return word.set(control::kCreditEven, context_.spec.params.buffer / kWordBytes);
  }
  word.set(control::kAck, context_.expected_sequence).set(control::kNodeStatus, node_status_);
  context_.flow.write(word);
  requests_ &= ~kRoutineRequests;
  if (kind == ControlKind::kAnswer) word.set(control::kPollId, answer_id_);
  if (kind == ControlKind::kPoll) word.set(control::kPollId, poll_id_);
  return word;
}

void LinkSender::send_control(ControlKind kind, bool needs_idle) {
  const Time now = context_.now();
  const Time start = std::max(now, wire_free_ + (needs_idle ? context_.spec.clock.period : 0));
  WireMessage message;
  message.after_idle = start > wire_free_;
  message.word = make_control(kind);
  wire_free_ = start + context_.spec.control_time;
  wire_busy_.add(start, wire_free_);
  if (kind == ControlKind::kPoll) timer_.start(wire_free_ + context_.spec.timeout);
  if (traced()) context_.log.trace("sending {}", name_of(kind));
  context_.wire.send(WireStep::kControl, message, wire_free_ - now);
  replay_has_turn_ = true;
  if (replay_unpublished_) publish_room();
  if (has_more_to_send()) wake_pump(wire_free_);
}

void LinkSender::send_beside_wire() {
  if (state_ == State::kStopped) return;
  const Time now = context_.now();
  WireMessage message;
  message.word = make_control(ControlKind::kCredit);
  context_.wire.send(WireStep::kControl, message,
                     context_.spec.clock.edge(now) + context_.spec.control_time - now);
}

void LinkSender::replay_next() {
  const std::uint32_t index = next_replay_++;
  replay_unpublished_ = true;
  ++context_.stats.retries;
  send_head(unacked_[index]);
  send_tail(unacked_[index], index);
  wake_pump(wire_free_);
}

void LinkSender::send_head(const Packet& packet) {
  const Time now = context_.now();
  frame_start_ = std::max(wire_free_, context_.spec.clock.edge(now));
  replay_has_turn_ = false;
  WireMessage message;
  message.packet = packet;
  message.after_idle = frame_start_ > wire_free_;
  wire_busy_.start(frame_start_);
  context_.wire.send(WireStep::kHead, message, frame_start_ + context_.spec.head_time - now);
}

void LinkSender::send_tail(const Packet& packet, std::uint32_t index) {
  const Time now = context_.now();
  wire_free_ = frame_start_ + context_.spec.frame_time(*packet.body);
  // Only a padded copy can have fewer stuffed words than its input had, and so be late.
  if (wire_free_ <= now) wire_free_ = context_.spec.clock.edge(now + 1);
  wire_busy_.stop(wire_free_);
  if (const std::uint32_t stuffed = packet.body->magic_words;
      stuffed != 0 && context_.spec.framed) {
    context_.stats.stuffed_words += stuffed;
  }
  WireMessage message;
  message.packet = packet;
  message.link_sequence = wrap_link_sequence(oldest_sequence_ + index);
  if (traced()) {
    context_.log.trace("sending packet {}: {} words on channel {}", message.link_sequence,
                       packet.words(), packet.channel);
  }
  context_.wire.send(WireStep::kTail, message, wire_free_ - now);
  if (state_ == State::kRunning && !timer_.running()) start_timer(wire_free_);
}

// Without framing nothing is damaged, and an ack may be long in coming.
void LinkSender::start_timer(Time from) {
  if (context_.spec.framed) timer_.start(from + context_.spec.timeout);
}

void LinkSender::prefetch_finish(unsigned depth) const {
  if (depth > 0) return context_.router.prefetch(PortStep::kDone, depth - 1);
  apevp::prefetch<4 * kCacheLine>(reinterpret_cast<const char*>(this) - kCacheLine);
}

void LinkSender::finish_frame() {
  frame_open_ = false;
  frame_end_ = context_.now();
  if (has_more_to_send() || replay_unpublished_) wake_pump(frame_end_);
  PortMessage message;
  context_.router.send(PortStep::kDone, message, 0);
}

void LinkSender::acknowledge(std::uint16_t expected) {
  const std::uint32_t count = wrap_link_sequence(std::uint64_t{expected} - oldest_sequence_);
  if (count == 0 || count > unacked_.size()) return;
  const Time now = context_.now();
  for (std::uint32_t i = 0; i < count; ++i) {
    replay_buffer_.remove(unacked_.pop().words() * kWordBytes, now);
  }
  oldest_sequence_ = expected;
  next_replay_ -= std::min(next_replay_, count);
  attempts_ = 0;
  if (state_ != State::kRunning) return;
  // A frame that is still being cut through starts the timer at its tail.
  if (next_replay_ == (awaiting_tail() ? 1 : 0)) return timer_.stop();
  start_timer(std::max(now, wire_free_));
}

void LinkSender::poll() {
  timer_.stop();
  if (++attempts_ > context_.spec.params.retry_limit) return context_.link.give_up();
  context_.flow.repeat_news();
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
  const std::uint32_t replay_room =
      context_.spec.framed ? replay_words_ - replay_buffer_.level() / kWordBytes : ~0U;
  replay_unpublished_ = false;
  for (std::uint32_t index = 0; index < context_.spec.params.channels; ++index) {
    PortMessage message;
    message.channel = static_cast<std::uint8_t>(index);
    message.room = open ? std::min(replay_room, context_.flow.room(message.channel)) : 0;
    if (message.room == published_room_[index]) continue;
    published_room_[index] = message.room;
    message.word_time = context_.spec.clock.period;
    context_.router.send(PortStep::kRoom, message, 0);
  }
}

}  // namespace apevp
