#include "models/router/router.h"

#include <algorithm>
#include <utility>

namespace apevp {

Router::Router(const sc_core::sc_module_name& name, const RouterParams& params,
               std::uint32_t link_ports, std::uint32_t channels)
    : RouterBlock(name),
      params_(params),
      clock_(Clock::of(params.clock)),
      link_ports_(link_ports),
      channels_(channels),
      ports_(link_ports + params.local_ports),
      fronts_(ports_.size() * channels),
      room_(fronts_.size()) {
  for (std::size_t index = 0; index < ports_.size(); ++index) {
    const auto number = static_cast<std::uint16_t>(index);
    ports_[index].socket = std::make_unique<MessageTarget<PortProtocol>>(
        fmt::format("port{}", index).c_str(),
        [this, number](PortStep step, PortMessage& message, Time) {
          from_port(number, step, message);
        });
  }
}

void Router::program(const RouteRegisters& registers) {
  const bool enabled = regs::router::kControlEnable.get(registers.control) != 0;
  set_routing(enabled ? std::make_unique<TorusRouting>(registers) : nullptr);
}

void Router::set_routing(std::unique_ptr<RoutingFunction> routing) {
  routing_ = std::move(routing);
  for (std::size_t index = 0; index < fronts_.size(); ++index) {
    if (!fronts_[index].packet.body || fronts_[index].granted) continue;
    find_route({static_cast<std::uint16_t>(index / channels_),
                static_cast<std::uint8_t>(index % channels_)});
  }
  wake(scheduler_.now());
}

std::vector<BlockedPacket> Router::blocked() const {
  std::vector<BlockedPacket> packets;
  for (std::size_t index = 0; index < fronts_.size(); ++index) {
    const Front& front = fronts_[index];
    if (!front.packet.body || front.granted) continue;
    const Route from{static_cast<std::uint16_t>(index / channels_), front.packet.channel};
    packets.push_back({from, routing_ ? std::optional(front.route) : std::nullopt,
                       front.packet.words(), room_[slot(front.route)]});
  }
  return packets;
}

void Router::from_port(std::uint16_t index, PortStep step, const PortMessage& message) {
  const Route at{index, message.channel};
  switch (step) {
    case PortStep::kOffer:
      return offer(at, message);
    case PortStep::kComplete:
      return complete(at, message);
    case PortStep::kWithdraw:
      fronts_[slot(at)] = {};
      ports_[index].waiting_channels &= ~(1U << at.channel);
      --waiting_;
      return;
    case PortStep::kRoom:
      ports_[index].output_word_time = message.word_time;
      if (std::exchange(room_[slot(at)], message.room) < message.room) wake(scheduler_.now());
      return;
    case PortStep::kDone:
      return finish(index);
    default:
      SC_REPORT_ERROR(name(), "a port sent a step that only the router may send");
  }
}

void Router::offer(Route from, const PortMessage& message) {
  fronts_[slot(from)] = {*message.packet, message.arrived};
  Port& input = ports_[from.port];
  input.input_word_time = message.word_time;
  input.waiting_channels |= 1U << from.channel;
  ++waiting_;
  find_route(from);
  wake(ready_time(input, fronts_[slot(from)]));
}

void Router::complete(Route from, const PortMessage& message) {
  Front& front = fronts_[slot(from)];
  front.packet = *message.packet;
  front.tail_arrived = message.arrived;
  if (front.granted) return forward(PortStep::kTail, front);
  wake(ready_time(ports_[from.port], front));
}

void Router::finish(std::uint16_t output) {
  const Route from = std::exchange(ports_[output].holder, {kNobody, 0});
  fronts_[slot(from)] = {};
  ports_[from.port].sending = false;
  wake(scheduler_.now());
  PortMessage message{from.channel};
  ports_[from.port].socket->send(PortStep::kRelease, message, 0);
}

void Router::find_route(Route from) {
  if (!routing_) return;
  Front& front = fronts_[slot(from)];
  const bool injected = from.port >= link_ports_;
  front.route =
      routing_->route(front.packet.body->destination, injected ? Route{Route::kLocal, 0} : from);
  // Software programs the routes, and may name a port or a channel that was not built.
  if (front.route.port < link_ports_) {
    front.route.channel = std::min<std::uint8_t>(front.route.channel, channels_ - 1);
    return;
  }
  // A fixed choice per input keeps each pair of nodes in order.
  front.route = {static_cast<std::uint16_t>(link_ports_ + from.port % params_.local_ports), 0};
}

void Router::wake(Time time) {
  if (waiting_ == 0 || !routing_ || time == kNever) return;
  arbitration_.request(clock_.edge(std::max(time, scheduler_.now())));
}

Time Router::ready_time(const Port& input, const Front& front) const {
  const Time routing = clock_.cycles(params_.route_cycles);
  if (params_.switching == Switching::kStoreAndForward) {
    return front.tail_arrived == kNever ? kNever : front.tail_arrived + routing;
  }
  const bool outruns = ports_[front.route.port].output_word_time < input.input_word_time;
  return std::max(front.head_arrived + routing, outruns ? front.tail_arrived : 0);
}

void Router::arbitrate() {
  if (!routing_) return;
  Time again = kNever;
  for (std::size_t input = 0; input < ports_.size(); ++input) {
    if (ports_[input].waiting_channels == 0 || ports_[input].sending) continue;
    again = std::min(again, bid(static_cast<std::uint16_t>(input)));
  }
  for (Port& output : ports_) {
    if (output.best_bid.port != kNobody) grant(std::exchange(output.best_bid, {kNobody, 0}));
  }
  wake(again);
}

// Returns when to look again. A packet that waits for an output or for room needs no such time,
// because the port wakes the router.
Time Router::bid(std::uint16_t index) {
  const Time now = scheduler_.now();
  const Port& input = ports_[index];
  Time again = kNever;
  for (std::uint32_t turn = 0; turn < channels_; ++turn) {
    const Route from{index, static_cast<std::uint8_t>((input.next_channel + turn) % channels_)};
    if ((input.waiting_channels >> from.channel & 1) == 0) continue;
    const Front& front = fronts_[slot(from)];
    Port& output = ports_[front.route.port];
    if (output.holder.port != kNobody || room_[slot(front.route)] < front.packet.words()) continue;
    if (const Time ready = ready_time(input, front); ready > now) {
      again = std::min(again, ready);
      continue;
    }
    if (output.best_bid.port == kNobody) {
      output.best_bid = from;
      return again;
    }
    // Bids come in port order, so the earlier one stands unless the rotation has passed it.
    if (output.best_bid.port < output.next_input && index >= output.next_input) {
      output.best_bid = from;
    }
    return now + clock_.period;  // the loser may have another channel to bid with
  }
  return again;
}

void Router::grant(Route from) {
  Front& front = fronts_[slot(from)];
  Port& input = ports_[from.port];
  Port& output = ports_[front.route.port];
  front.granted = true;
  input.sending = true;
  input.waiting_channels &= ~(1U << from.channel);
  input.next_channel = static_cast<std::uint8_t>(from.channel + 1);
  output.holder = from;
  if (params_.arbitration == Arbitration::kRoundRobin) {
    output.next_input = static_cast<std::uint16_t>(from.port + 1);
  }
  --waiting_;
  log_.debug("packet for address {:#x}: port {} channel {} to port {} channel {}",
             front.packet.body->destination, from.port, from.channel, front.route.port,
             front.route.channel);

  PortMessage message{from.channel};
  input.socket->send(PortStep::kGrant, message, 0);
  forward(PortStep::kHead, front);
  if (front.tail_arrived != kNever) forward(PortStep::kTail, front);
}

void Router::forward(PortStep step, const Front& front) {
  Packet packet = front.packet;
  packet.channel = front.route.channel;
  PortMessage message{packet.channel, &packet};
  ports_[front.route.port].socket->send(step, message, 0);
}

}  // namespace apevp
