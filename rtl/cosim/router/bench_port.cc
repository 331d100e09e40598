#include "rtl/cosim/router/bench_port.h"

#include <algorithm>
#include <utility>

#include "rtl/cosim/router/shape.h"

namespace apevp::cosim::router {

BenchPort::BenchPort(const Settings& settings, std::uint64_t seed, Record& record,
                     Delivered delivered)
    : settings_(settings),
      name_(port_name(settings.index)),
      socket_(fmt::format("port{}", settings.index).c_str(),
              [this](PortStep step, PortMessage& message, Time) { from_router(step, message); }),
      random_(seed, name_),
      record_(record),
      delivered_(std::move(delivered)),
      channels_(settings.channels) {}

void BenchPort::start() {
  for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
    channels_[channel].room = settings_.room;
    publish_room(static_cast<std::uint8_t>(channel));
  }
}

void BenchPort::at(Time time, std::function<void()> action) {
  scheduler_.at(time, [this, action = std::move(action)] {
    if (!stopped_) action();
  });
}

void BenchPort::send(Arrival arrival) {
  const Time head = std::max(input_free_, scheduler_.now()) + settings_.word_time;
  input_free_ = head + (arrival.packet.words() - 1 + arrival.lag) * settings_.word_time;
  // A local port offers a packet only once it is whole.
  at(settings_.index < regs::kLinkPorts ? head : input_free_,
     [this, packet = arrival.packet] { head_arrives(packet); });
  at(input_free_, [this, arrival = std::move(arrival)] { tail_arrives(arrival); });
}

void BenchPort::block(std::uint8_t channel, Time duration) {
  ++channels_[channel].blocks;
  publish_room(channel);
  at(scheduler_.now() + duration, [this, channel] {
    --channels_[channel].blocks;
    publish_room(channel);
  });
}

void BenchPort::head_arrives(const Packet& packet) {
  Fifo<Entry>& entries = channels_[packet.channel].entries;
  entries.push({packet, scheduler_.now()});
  if (entries.size() == 1) tell_router(PortStep::kOffer, packet.channel);
}

void BenchPort::tail_arrives(const Arrival& arrival) {
  const std::uint8_t index = arrival.packet.channel;
  Channel& channel = channels_[index];
  const bool at_front = channel.entries.size() == 1;
  if (arrival.bad && !(at_front && channel.granted)) {
    if (at_front) tell_router(PortStep::kWithdraw, index);
    return channel.entries.pop_back();
  }
  channel.entries.back().packet.poisoned |= arrival.bad;
  channel.entries.back().tail_arrived = scheduler_.now();
  if (at_front) tell_router(PortStep::kComplete, index);
}

void BenchPort::from_router(PortStep step, const PortMessage& message) {
  if (stopped_) return;
  const Time now = scheduler_.now();
  Channel& channel = channels_[message.channel];
  if (step == PortStep::kGrant) {
    record_.event("input " + name_, fmt::format("grant of channel {}", message.channel));
    channel.granted = true;
  } else if (step == PortStep::kRelease) {
    record_.event("input " + name_, fmt::format("release of channel {}", message.channel));
    release(message.channel);
  } else if (step == PortStep::kHead) {
    record_.event("output " + name_, fmt::format("head of {} words on channel {}",
                                                 message.packet->words(), message.channel));
    output_free_ = now + message.packet->words() * settings_.word_time;
    channel.room -= message.packet->words();
    publish_room(message.channel);
  } else {
    // The model passes a tail on between edges, and pins cannot. Both give the same time here.
    at(std::max(output_free_, settings_.router_clock.edge(now) + 1),
       [this, packet = *message.packet] { finish(packet); });
  }
}

void BenchPort::release(std::uint8_t channel) {
  Fifo<Entry>& entries = channels_[channel].entries;
  entries.pop();
  channels_[channel].granted = false;
  if (entries.empty()) return;
  tell_router(PortStep::kOffer, channel);
  if (entries.front().tail_arrived != kNever) tell_router(PortStep::kComplete, channel);
}

void BenchPort::finish(const Packet& packet) {
  constexpr std::uint64_t kSlowestCreditWords = 12;
  delivered_(packet);
  at(scheduler_.now() + random_.below(kSlowestCreditWords * settings_.word_time), [this, packet] {
    channels_[packet.channel].room += packet.words();
    publish_room(packet.channel);
  });
  PortMessage message;
  socket_.send(PortStep::kDone, message, 0);
}

void BenchPort::tell_router(PortStep step, std::uint8_t channel) {
  const Entry& entry = channels_[channel].entries.front();
  const Time arrived = step == PortStep::kOffer ? entry.head_arrived : entry.tail_arrived;
  PortMessage message{channel, &entry.packet, arrived, settings_.word_time};
  socket_.send(step, message, 0);
}

void BenchPort::publish_room(std::uint8_t channel) {
  const std::uint32_t room = channels_[channel].blocks == 0 ? channels_[channel].room : 0;
  PortMessage message{channel, nullptr, 0, settings_.word_time, room};
  socket_.send(PortStep::kRoom, message, 0);
}

}  // namespace apevp::cosim::router
