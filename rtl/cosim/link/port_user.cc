#include "rtl/cosim/link/port_user.h"

#include "models/packet/packet_codec.h"

namespace apevp::cosim {

PortUser::PortUser(const char* name, Clock clock, std::uint32_t channels, Record& record)
    : socket(name, [this](PortStep step, PortMessage& message, Time) { from_link(step, message); }),
      name_(name),
      clock_(clock),
      record_(record),
      channels_(channels) {}

void PortUser::send(Packet packet, bool cut_through, std::uint32_t lag) {
  waiting_.push({std::move(packet), cut_through, lag});
  wake(0);
}

void PortUser::from_link(PortStep step, const PortMessage& message) {
  Channel& channel = channels_[message.channel];
  if (step == PortStep::kRoom) {
    channel.room = message.room;
  } else if (step == PortStep::kDone) {
    record_.event(fmt::format("what the {} end takes", name_), "a footer");
    waiting_.pop();
    sending_ = false;
  } else if (step == PortStep::kOffer) {
    record_.event(fmt::format("what the {} end offers on channel {}", name_, message.channel),
                  "the header " + to_hex(encode_header(*message.packet)));
    channel.front = *message.packet;
    channel.offered = scheduler_.now();
  } else if (step == PortStep::kComplete) {
    note_complete(*message.packet);
    channel.complete = true;
  } else {
    channel.offered = kNever;
  }
  wake(0);
}

// Whether a bad copy is carried on depends on timing, but the packets that arrive intact do not.
void PortUser::note_complete(const Packet& packet) {
  if (packet.poisoned) return;
  ++received_;
  record_.result(fmt::format("what the {} end delivers on channel {}", name_, packet.channel),
                 fmt::format("{} words with the footer {}", packet.words(),
                             to_hex(encode_packet(packet, 0).back())));
}

void PortUser::tell(PortStep step, std::uint8_t channel, const Packet* packet) {
  PortMessage message{channel, packet};
  socket.send(step, message, 0);
}

void PortUser::act() {
  for (std::size_t index = 0; index < channels_.size(); ++index) {
    serve_channel(static_cast<std::uint8_t>(index));
  }
  if (waiting_.empty()) return;
  const Waiting& next = waiting_.front();
  if (!sending_ && next.packet.words() <= channels_[next.packet.channel].room) {
    sending_ = true;
    head_due_ = scheduler_.now() + clock_.cycles(next.lag);
    tail_due_ = head_due_ + (next.cut_through ? clock_.cycles(next.packet.words() - 1) : 0);
  }
  send_step(PortStep::kHead, head_due_);
  send_step(PortStep::kTail, tail_due_);
}

void PortUser::serve_channel(std::uint8_t index) {
  Channel& channel = channels_[index];
  const Time now = scheduler_.now();
  if (channel.offered == kNever) return;
  if (channel.granted == kNever) {
    const Time due = channel.offered + clock_.cycles(sink_.hold);
    if (due > now) return wake(due);
    if (sink_.whole && !channel.complete) return;
    channel.granted = now;
    tell(PortStep::kGrant, index);
  }
  const Time read = channel.granted + clock_.cycles(channel.front.words() + sink_.linger);
  if (read > now) return wake(read);
  if (!channel.complete) return;
  channel = {channel.room, {}};
  tell(PortStep::kRelease, index);
}

void PortUser::send_step(PortStep step, Time& due) {
  if (due == kNever) return;
  if (due > scheduler_.now()) return wake(due);
  due = kNever;
  tell(step, waiting_.front().packet.channel, &waiting_.front().packet);
}

}  // namespace apevp::cosim
