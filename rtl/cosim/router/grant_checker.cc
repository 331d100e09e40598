#include "rtl/cosim/router/grant_checker.h"

#include <algorithm>

#include "models/packet/packet_codec.h"

namespace apevp::cosim::router {
namespace {

// A pipelined arbiter acts on requests that are some cycles old, so each limit has slack.
constexpr std::uint32_t kRoundsAllowed = 2;
constexpr std::uint32_t kInversionsAllowed = 2;

}  // namespace

std::string packet_name(const Crossing& packet) {
  return fmt::format("the packet for address {:#x} from {}",
                     packet.header.get(regs::header::kDestination), buffer_name(packet.from));
}

GrantChecker::GrantChecker(Instance& rtl, const Shape& shape, const Pins& pins)
    : rtl_(rtl),
      shape_(shape),
      pins_(pins),
      fronts_(shape.buffers()),
      inputs_(shape.ports()),
      passed_(shape.ports() * shape.ports()) {}

std::optional<Route> GrantChecker::route(std::uint32_t destination, Route from) const {
  if (!routing_) return std::nullopt;
  const bool injected = from.port >= regs::kLinkPorts;
  const Route to = routing_->route(destination, injected ? Route{Route::kLocal, 0} : from);
  if (to.port == Route::kLocal) return place(regs::kLinkPorts + from.port % shape_.local_ports, 0);
  return place(to.port, std::min<std::uint32_t>(to.channel, shape_.channels - 1));
}

void GrantChecker::sample_registers() {
  using Triple = decltype(registers_.ring);
  const RouteRegisters now{pins_.control.at<std::uint32_t>(0), pins_.ring.at<Triple>(0),
                           pins_.decode.at<Triple>(0)};
  if (now.control == registers_.control && now.ring == registers_.ring &&
      now.decode == registers_.decode) {
    return;
  }
  registers_ = now;
  routing_.reset();
  if (regs::router::kControlEnable.get(now.control) != 0) routing_.emplace(now);
  for (Front& front : fronts_) front.routed = false;
}

bool GrantChecker::sample(PortSet busy_inputs, PortSet busy_outputs) {
  sample_registers();
  busy_inputs_ = busy_inputs;
  starved_ = {};
  bool any = false;
  for (std::uint32_t port = 0; port < shape_.ports(); ++port) {
    Input& input = inputs_[port];
    input.wanted = {};
    const Crossing* ready = nullptr;
    for (std::uint32_t channel = 0; channel < shape_.channels && !busy_inputs.has(port);
         ++channel) {
      const Route from = place(port, channel);
      Front& front = fronts_[shape_.buffer(from)];
      const Obstacle obstacle = find_obstacle(from, busy_outputs);
      if (obstacle != front.obstacle) cover_wait(obstacle);
      front.obstacle = obstacle;
      if (obstacle == Obstacle::kRoom) starved_.add(front.packet.to.port);
      if (obstacle != Obstacle::kNone) continue;
      ready = &front.packet;
      input.wanted.add(ready->to.port);
    }
    if (input.patience.exhausted(ready != nullptr, false) && ready != nullptr) {
      mismatch(
          "it has stalled: for {} cycles it has not granted {}, though {} is free and has room",
          Patience::kCycles, packet_name(*ready), buffer_name(ready->to));
    }
    any = any || ready != nullptr;
  }
  return any;
}

GrantChecker::Obstacle GrantChecker::find_obstacle(Route from, PortSet busy_outputs) {
  const std::uint32_t buffer = shape_.buffer(from);
  if (!pins_.in_offer.test(buffer)) return Obstacle::kNoOffer;
  Front& front = fronts_[buffer];
  Crossing& packet = front.packet;
  if (const Word header = pins_.in_header.word(buffer); !front.routed || header != packet.header) {
    const std::optional<Route> to = route(header.get32(regs::header::kDestination), from);
    packet = {from, to.value_or(Route{}), header, words_announced(header)};
    front.routed = true;
  }
  if (!routing_) return Obstacle::kRoutesOff;
  const bool stores = pins_.store_and_forward.test();
  if (!pins_.in_whole.test(buffer) &&
      (stores || pins_.outruns.test(from.port * shape_.ports() + packet.to.port))) {
    return Obstacle::kTail;
  }
  const Pin& age = stores ? pins_.in_tail_age : pins_.in_head_age;
  if (age.at<std::uint8_t>(buffer) < pins_.route_cycles.get()) return Obstacle::kRouteCycles;
  if (busy_outputs.has(packet.to.port)) return Obstacle::kOutputBusy;
  const auto room = pins_.out_room.at<std::uint16_t>(shape_.buffer(packet.to));
  return room < packet.words ? Obstacle::kRoom : Obstacle::kNone;
}

Crossing GrantChecker::judge(std::uint32_t input, PortSet taken_outputs) {
  const Route from = place(input, pins_.in_channel.at<std::uint8_t>(input));
  if (busy_inputs_.has(input)) {
    mismatch("it grants {} a second packet before it has released the first", port_name(input));
  }
  if (from.channel >= shape_.channels ||
      fronts_[shape_.buffer(from)].obstacle == Obstacle::kNoOffer) {
    mismatch("it grants {}, which offers no packet", buffer_name(from));
  }
  const Front& front = fronts_[shape_.buffer(from)];
  const Crossing& packet = front.packet;
  const bool taken = front.obstacle == Obstacle::kNone && taken_outputs.has(packet.to.port);
  if (const Obstacle obstacle = taken ? Obstacle::kOutputBusy : front.obstacle;
      obstacle != Obstacle::kNone) {
    mismatch("it grants {} {}", packet_name(packet), explain(obstacle, packet));
  }
  check_channel_turns(from);
  check_input_turns(packet);
  cover_grant(packet);
  inputs_[input].patience = {};
  return packet;
}

std::string GrantChecker::explain(Obstacle obstacle, const Crossing& packet) const {
  const bool stores = pins_.store_and_forward.test();
  switch (obstacle) {
    case Obstacle::kRoutesOff:
      return "while the routes are not enabled";
    case Obstacle::kTail:
      return stores ? "before its tail, under store-and-forward"
                    : fmt::format("before its tail, though its route is by {}, which outruns it",
                                  port_name(packet.to.port));
    case Obstacle::kRouteCycles:
      return fmt::format("less than {} cycles after its {} arrived", pins_.route_cycles.get(),
                         stores ? "tail" : "head");
    case Obstacle::kOutputBusy:
      return fmt::format("though its route is by {}, which another packet holds",
                         port_name(packet.to.port));
    default:
      return fmt::format("though its route is by {}, which has room for {} of its {} words",
                         buffer_name(packet.to),
                         pins_.out_room.at<std::uint16_t>(shape_.buffer(packet.to)), packet.words);
  }
}

void GrantChecker::check_channel_turns(Route from) {
  for (std::uint32_t channel = 0; channel < shape_.channels; ++channel) {
    Front& front = fronts_[shape_.buffer(place(from.port, channel))];
    const bool passed = channel != from.channel && front.obstacle == Obstacle::kNone;
    front.passed = passed ? front.passed + 1 : 0;
    rtl_.cover("channels_compete", passed);
    if (front.passed > kRoundsAllowed * shape_.channels) {
      mismatch("it starves {}: other channels of that input have gone first {} times in a row",
               packet_name(front.packet), front.passed);
    }
  }
}

// An input that could also have bid for another output may have done so, and is not counted.
void GrantChecker::check_input_turns(const Crossing& winner) {
  const std::uint32_t output = winner.to.port;
  const bool fixed = pins_.fixed_priority.test();
  for (std::uint32_t input = 0; input < shape_.ports(); ++input) {
    const bool lost = input != winner.from.port && inputs_[input].wanted == PortSet::only(output);
    rtl_.cover(fixed ? "contest_by_priority" : "contest_by_rotation", lost);
    std::uint32_t& passed = passed_[output * shape_.ports() + input];
    passed = lost && (!fixed || input < winner.from.port) ? passed + 1 : 0;
    if (passed <= (fixed ? kInversionsAllowed : kRoundsAllowed * shape_.ports())) continue;
    mismatch("it starves input {} under {}: output {} has gone to {} inputs {} times in a row",
             port_name(input), fixed ? "fixed priority" : "round-robin", port_name(output),
             fixed ? "higher" : "other", passed);
  }
}

void GrantChecker::cover_wait(Obstacle obstacle) {
  rtl_.cover("wait_for_routes", obstacle == Obstacle::kRoutesOff);
  rtl_.cover("wait_for_output", obstacle == Obstacle::kOutputBusy);
  rtl_.cover("wait_for_room", obstacle == Obstacle::kRoom);
  rtl_.cover("wait_for_slow_input", obstacle == Obstacle::kTail && !pins_.store_and_forward.test());
}

void GrantChecker::cover_grant(const Crossing& packet) {
  const bool ejected = packet.to.port >= regs::kLinkPorts;
  const bool straight = !ejected && packet.to.port / 2 == packet.from.port / 2;
  const std::uint32_t length = packet.header.get32(regs::header::kLength);
  rtl_.cover(ejected ? "route_local" : packet.to.port % 2 == 0 ? "route_plus" : "route_minus");
  rtl_.cover("channel_kept", straight && packet.to.channel != 0);
  rtl_.cover("channel_for_wrap", !straight && packet.to.channel != 0);
  rtl_.cover("cut_through", !pins_.in_whole.test(shape_.buffer(packet.from)));
  rtl_.cover("store_and_forward", pins_.store_and_forward.test());
  rtl_.cover("exact_fit",
             pins_.out_room.at<std::uint16_t>(shape_.buffer(packet.to)) == packet.words);
  rtl_.cover("empty_packet", length == 0);
  rtl_.cover("longest_packet", length == regs::kMaxPayload);
}

}  // namespace apevp::cosim::router
