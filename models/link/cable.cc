#include "models/link/cable.h"

namespace apevp {

Cable::Direction::Direction(Cable& owner, unsigned index, std::uint64_t seed)
    : cable(owner),
      from(index),
      socket(index == 0 ? "end0" : "end1",
             [this](WireStep step, WireMessage& message, Time delay) {
               cable.launch(*this, step, message, delay);
             }),
      random(seed, socket.name()),
      bits_to_error(random.geometric(owner.bit_error_rate_)) {}

void Cable::Direction::arrive() {
  InFlight next = in_flight.pop();
  if (!next.lost) cable.end(1 - from).send(next.step, next.message, 0);
}

Cable::Cable(const sc_core::sc_module_name& name, const LinkParams& params, std::uint64_t seed)
    : sc_module(name),
      flight_time_(params.flight_time()),
      lane_skew_(params.lane_skew),
      bit_error_rate_(params.bit_error_rate),
      directions_{{{*this, 0, seed}, {*this, 1, seed}}} {}

void Cable::set_plugged(bool plugged) {
  if (plugged == plugged_) return;
  log_.info("{}", plugged ? "plugged in" : "unplugged");
  plugged_ = plugged;
  for (Direction& direction : directions_) {
    for (InFlight& item : direction.in_flight) item.lost = true;
  }
  announce_signal();
}

void Cable::announce_signal() {
  WireMessage message;
  message.signal = plugged_;
  message.lane_skew = lane_skew_;
  for (Direction& direction : directions_) direction.socket.send(WireStep::kSignal, message, 0);
}

void Cable::launch(Direction& direction, WireStep step, WireMessage& message, Time delay) {
  if (!plugged_) return;
  direction.in_flight.push({message, step, false});
  WireMessage& copy = direction.in_flight.back().message;
  if (bit_error_rate_ > 0) add_errors(direction, step, copy);
  if (tamper_) tamper_(direction.from, step, copy);
  scheduler_.at(scheduler_.now() + delay + flight_time_, Phase::kArrival,
                Callback::to<&Direction::arrive>(&direction));
}

void Cable::add_errors(Direction& direction, WireStep step, WireMessage& message) {
  constexpr std::uint64_t kWordBits = std::uint64_t{8} * kWordBytes;
  const std::uint64_t end = kWordBits * (step == WireStep::kTail ? frame_words(*message.packet.body)
                                         : step == WireStep::kHead ? kHeadWords
                                                                   : kPreambleWords);
  std::uint64_t bit = (step == WireStep::kTail ? kWordBits * kHeadWords : 0);
  for (bit += direction.bits_to_error; bit < end;
       bit += 1 + direction.random.geometric(bit_error_rate_)) {
    log_.debug("bit {} of word {} from end {} is flipped", bit % kWordBits, bit / kWordBits,
               direction.from);
    message.flips.push_back(static_cast<std::uint32_t>(bit));
    ++bit_errors_;
  }
  direction.bits_to_error = bit - end;
}

}  // namespace apevp
