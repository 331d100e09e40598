#include "models/link/link_receiver.h"

#include "models/link/link_controller.h"
#include "models/packet/packet_codec.h"

namespace apevp {
namespace {

using Event = Deframer::Event;

void apply_flips(const std::vector<std::uint32_t>& flips, std::vector<Word>& words) {
  for (const std::uint32_t bit : flips) words[bit / 128].flip(bit % 128);
}

// The event that ends a run of words: the first fault, or else that of the last word.
Event feed(Deframer& deframer, const std::vector<Word>& words) {
  Event event = Event::kNone;
  for (auto word = words.begin(); word != words.end() && event != Event::kFault; ++word) {
    event = deframer.push(*word);
  }
  return event;
}

Packet pad_with_zeros(std::vector<Word> words) {
  words.resize(words_announced(words.front()));
  return decode_packet(words);
}

}  // namespace

LinkReceiver::LinkReceiver(LinkContext& context, std::uint32_t channels) : context_(context) {
  channels_ = storage_.allocate(channels);
}

void LinkReceiver::survey(Survey& survey) {
  const LinkParams& params = context_.spec.params;
  for (std::uint32_t index = 0; index < params.channels; ++index) {
    survey.buffer("link", params.buffer, channels_[index].buffer);
  }
}

bool LinkReceiver::hears(const WireMessage& message) {
  if (message.after_idle) discarding_ = false;
  return !discarding_;
}

bool LinkReceiver::needs_codec(const WireMessage& message) const {
  return context_.spec.params.word_exact || !message.flips.empty();
}

void LinkReceiver::head(WireMessage& message) {
  if (!hears(message) || awaiting_poll_) return;
  Packet& packet = message.packet;
  head_flips_.clear();
  if (needs_codec(message) && !decode_head(message)) return fault("a packet's head");
  // Three flipped bits can pass SECDED, so the header may still be wrong.
  const LinkParams& params = context_.spec.params;
  const std::uint8_t index = packet.channel;
  const std::uint32_t bytes = packet.words() * kWordBytes;
  if (index >= params.channels || channels_[index].buffer.level() + bytes > params.buffer) {
    return fault("a header that fits no buffer");
  }
  // Its sender has had no answer yet, so this cannot be the replay.
  if (bad_copy_draining_) return fault("a frame behind a poisoned copy");
  Channel& channel = channels_[index];
  const Time now = context_.now();
  arriving_ = index;
  channel.buffer.add(bytes, now);
  context_.stats.buffer_peak =
      std::max<std::uint64_t>(context_.stats.buffer_peak, channel.buffer.level());
  channel.entries.push({std::move(packet), now});
  if (channel.entries.size() == 1) tell_router(PortStep::kOffer, index);
}

bool LinkReceiver::decode_head(WireMessage& message) {
  head_flips_ = message.flips;
  const Word sent = encode_header(message.packet);
  std::vector<Word> words = frame_packet({sent});
  apply_flips(message.flips, words);
  Deframer deframer;
  if (feed(deframer, words) != Event::kHeader) return false;
  context_.stats.headers_corrected += deframer.header_corrected() ? 1 : 0;
  // RTL downstream reads the body's words before the tail, so the body stays if it can.
  if (deframer.words()[0] != sent) message.packet = pad_with_zeros(deframer.words());
  return true;
}

void LinkReceiver::tail(WireMessage& message) {
  if (!arriving_) return;
  if (message.cut_short) {
    abandon_arrival({});
    return fault("a frame that was cut short");
  }
  if ((needs_codec(message) || !head_flips_.empty()) && !decode_tail(message)) {
    return fault("a packet");
  }
  if (message.link_sequence != context_.expected_sequence) {
    abandon_arrival({});
    return fault("the sequence of packets");
  }
  context_.expected_sequence = wrap_link_sequence(message.link_sequence + 1U);
  ++context_.stats.packets_received;
  finish_arrival(*arriving_, std::move(message.packet));
  context_.link.packet_accepted();
}

bool LinkReceiver::decode_tail(WireMessage& message) {
  std::vector<Word> words = frame_packet(encode_packet(message.packet, message.link_sequence));
  apply_flips(head_flips_, words);
  apply_flips(message.flips, words);
  Deframer deframer;
  if (feed(deframer, words) != Event::kPacket) {
    abandon_arrival(deframer.words());
    return false;
  }
  message.packet = decode_packet(deframer.words());
  message.link_sequence = deframer.words().back().get<std::uint16_t>(regs::footer::kLinkSequence);
  return true;
}

void LinkReceiver::control(const WireMessage& message) {
  if (!hears(message)) return;
  Control word = message.word;
  if (needs_codec(message)) {
    std::vector<Word> words = frame_control(word);
    apply_flips(message.flips, words);
    Deframer deframer;
    if (feed(deframer, words) != Event::kControl) return fault("a control word");
    word = deframer.control();
  }
  context_.link.control_received(word);
  if (word.get<ControlKind>(regs::control::kKind) == ControlKind::kPoll) {
    awaiting_poll_ = false;
    unanswered_poll_ = word.get<std::uint8_t>(regs::control::kPollId);
    settle_poll();
  }
}

void LinkReceiver::stop() {
  abandon_arrival({});
  awaiting_poll_ = true;
  unanswered_poll_.reset();
}

void LinkReceiver::release(std::uint8_t index) {
  Channel& channel = channels_[index];
  const Entry entry = channel.entries.pop();
  channel.granted = false;
  channel.buffer.remove(entry.packet.words() * kWordBytes, context_.now());
  if (std::exchange(channel.bad, false)) {
    bad_copy_draining_ = false;
    settle_poll();
  } else {
    context_.flow.freed(index, entry.packet.words());
    context_.link.space_freed();
  }
  if (channel.entries.empty()) return;
  tell_router(PortStep::kOffer, index);
  if (channel.entries.front().tail_arrived != kNever) tell_router(PortStep::kComplete, index);
}

void LinkReceiver::finish_arrival(std::uint8_t channel, Packet packet) {
  arriving_.reset();
  auto& entries = channels_[channel].entries;
  entries.back().packet = std::move(packet);
  entries.back().tail_arrived = context_.now();
  if (entries.size() == 1) tell_router(PortStep::kComplete, channel);
}

void LinkReceiver::abandon_arrival(std::vector<Word> words_so_far) {
  if (!arriving_) return;
  const std::uint8_t index = *arriving_;
  Channel& channel = channels_[index];
  Entry& entry = channel.entries.back();
  if (channel.entries.size() == 1 && channel.granted) {
    if (words_so_far.empty()) words_so_far.push_back(encode_header(entry.packet));
    Packet padded = pad_with_zeros(std::move(words_so_far));
    padded.poisoned = true;
    channel.bad = true;
    bad_copy_draining_ = true;
    ++context_.stats.poisoned;
    return finish_arrival(index, std::move(padded));
  }
  if (channel.entries.size() == 1) tell_router(PortStep::kWithdraw, index);
  channel.buffer.remove(entry.packet.words() * kWordBytes, context_.now());
  channel.entries.pop_back();
  arriving_.reset();
}

void LinkReceiver::fault(const char* where) {
  context_.log.debug("fault in {}", where);
  ++context_.stats.faults;
  discarding_ = true;
  awaiting_poll_ = true;
  context_.link.fault_met();
}

// The replay spends no new credit, so it must not start while the bad copy holds its space.
void LinkReceiver::settle_poll() {
  if (!unanswered_poll_ || bad_copy_draining_) return;
  context_.link.poll_settled(*unanswered_poll_, awaiting_poll_);
  unanswered_poll_.reset();
}

void LinkReceiver::tell_router(PortStep step, std::uint8_t channel) {
  const Entry& entry = channels_[channel].entries.front();
  const Time arrived = step == PortStep::kOffer ? entry.head_arrived : entry.tail_arrived;
  PortMessage message{channel, &entry.packet, arrived, context_.spec.clock.period};
  context_.router.send(step, message, 0);
}

}  // namespace apevp
