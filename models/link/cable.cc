#include "models/link/cable.h"

namespace apevp {

Cable::Direction::Direction(Cable& owner, unsigned index, std::uint64_t seed)
    : cable(owner),
      from(index),
      socket(index == 0 ? "end0" : "end1",
             [this](WireStep step, WireMessage& message, Time delay) {
               cable.launch(*this, step, message, delay);
             }),
      errors(Random(seed, socket.name()), owner.bit_error_rate_) {}

void Cable::Direction::arrive() {
  InFlight next = in_flight.pop();
  if (next.lost) return;
  if (observer) observer->message(next.step, next.message, cable.scheduler_.now());
  cable.end(1 - from).send(next.step, next.message, 0);
}

Cable::Cable(const sc_core::sc_module_name& name, const LinkParams& params, std::uint64_t seed)
    : sc_module(name),
      flight_time_(params.flight_time()),
      lane_skew_(params.lane_skew),
      bit_error_rate_(params.bit_error_rate),
      directions_{{{*this, 0, seed}, {*this, 1, seed}}} {}

void Cable::observe(const LinkParams& params, const WireEnd& end0, const WireEnd& end1) {
  if (!WireObserver::wanted()) return;
  directions_[0].observer = std::make_unique<WireObserver>(params, end0, end1);
  directions_[1].observer = std::make_unique<WireObserver>(params, end1, end0);
}

void Cable::set_plugged(bool plugged) {
  if (plugged == plugged_) return;
  log_.info("{}", plugged ? "plugged in" : "unplugged");
  plugged_ = plugged;
  for (Direction& direction : directions_) {
    for (InFlight& item : direction.in_flight) item.lost = true;
    if (direction.observer) direction.observer->idle(scheduler_.now());
  }
  announce_signal();
}

void Cable::announce_signal() {
  WireMessage message;
  message.signal = plugged_;
  message.lane_skew = lane_skew_;
  for (Direction& direction : directions_) {
    Direction& inbound = directions_[1 - direction.from];
    message.far_end_reads_words = inbound.reads_words;
    message.errors = &inbound.errors;
    message.observer = inbound.observer.get();
    direction.socket.send(WireStep::kSignal, message, 0);
  }
}

void Cable::launch(Direction& direction, WireStep step, WireMessage& message, Time delay) {
  if (step == WireStep::kReadsWords) direction.reads_words = true;
  if (step == WireStep::kReadsWords || !plugged_) return;
  if (Direction& far = directions_[1 - direction.from]; far.reads_words) {
    if (tamper_) tamper_(direction.from, step, message);
    message.arrival = scheduler_.now() + delay + flight_time_;
    return far.socket.send(step, message, 0);
  }
  direction.in_flight.push({message, step, false});
  WireMessage& copy = direction.in_flight.back().message;
  if (bit_error_rate_ > 0) add_errors(direction, step, copy);
  if (tamper_) tamper_(direction.from, step, copy);
  scheduler_.at(scheduler_.now() + delay + flight_time_, Phase::kArrival,
                Callback::to<&Direction::arrive>(&direction));
}

void Cable::add_errors(Direction& direction, WireStep step, WireMessage& message) {
  const std::uint32_t first = step == WireStep::kTail ? kHeadWords : 0;
  const std::uint32_t end = step == WireStep::kTail   ? frame_words(*message.packet.body)
                            : step == WireStep::kHead ? kHeadWords
                                                      : kPreambleWords;
  direction.errors.pass(end - first, [&](std::uint32_t bit) {
    log_.debug("bit {} of word {} from end {} is flipped", bit % BitErrors::kWordBits,
               first + bit / BitErrors::kWordBits, direction.from);
    message.flips.push_back(first * BitErrors::kWordBits + bit);
  });
}

}  // namespace apevp
