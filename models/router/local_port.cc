#include "models/router/local_port.h"

#include <fmt/core.h>

#include "models/packet/packet_trace.h"

namespace apevp {
namespace {

void draw(const Track& track, const char* verb, const Packet& packet, Time begin, Time end) {
  const PacketBody& body = *packet.body;
  const std::string name =
      fmt::format("{} {}{}", verb, name_of(body.type), packet.poisoned ? " (poisoned)" : "");
  follow_packet(track.slice(name, begin, end,
                            {{"message", packet_label(body, body.source)},
                             {"length", body.length},
                             {"source", TraceArg::Hex{body.source}},
                             {"destination", TraceArg::Hex{body.destination}}}),
                packet);
}

}  // namespace

LocalPort::LocalPort(const char* name, const RouterParams& params, std::uint32_t receive_buffer,
                     Injected injected, Ejected ejected)
    : socket_(name,
              [this](PortStep step, PortMessage& message, Time) { from_router(step, message); }),
      clock_(Clock::of(params.clock)),
      word_time_(clock_.cycles(kWordBytes) / params.local_width),
      injected_(std::move(injected)),
      ejected_(std::move(ejected)),
      inject_room_(params.local_buffer / kWordBytes),
      eject_room_(receive_buffer / kWordBytes) {}

void LocalPort::inject(SharedBody body) {
  to_inject_.push(std::move(body));
  start_injection();
}

void LocalPort::free(std::uint32_t words) {
  eject_room_ += words;
  publish_room();
}

void LocalPort::from_router(PortStep step, const PortMessage& message) {
  const Time now = scheduler_.now();
  if (step == PortStep::kRelease) {
    inject_room_ += buffered_.pop().packet.words();
    if (!buffered_.empty()) offer_front();
    start_injection();
  } else if (step == PortStep::kHead) {
    eject_begun_ = now;
    eject_end_ = now + message.packet->words() * word_time_;
    eject_room_ -= message.packet->words();
    publish_room();
  } else if (step == PortStep::kTail) {
    ejecting_ = *message.packet;
    scheduler_.at(clock_.edge(std::max(eject_end_, now)), Phase::kAction,
                  Callback::to<&LocalPort::finish_ejection>(this));
  }
}

void LocalPort::start_injection() {
  if (injecting_ || to_inject_.empty() || to_inject_.front()->words() > inject_room_) return;
  const std::uint32_t words = to_inject_.front()->words();
  injecting_ = true;
  inject_begun_ = scheduler_.now();
  inject_room_ -= words;
  scheduler_.at(clock_.edge(clock_.edge(scheduler_.now()) + words * word_time_), Phase::kAction,
                Callback::to<&LocalPort::finish_injection>(this));
}

void LocalPort::finish_injection() {
  const SharedBody body = to_inject_.pop();
  injecting_ = false;
  if (injections_) draw(injections_, "inject", Packet{body}, inject_begun_, scheduler_.now());
  buffered_.push({Packet{body}, scheduler_.now()});
  if (buffered_.size() == 1) offer_front();
  start_injection();
  injected_(*body);
}

void LocalPort::offer_front() {
  PortMessage message{0, &buffered_.front().packet, buffered_.front().arrived, word_time_};
  socket_.send(PortStep::kOffer, message, 0);
  socket_.send(PortStep::kComplete, message, 0);
}

void LocalPort::finish_ejection() {
  if (ejections_) draw(ejections_, "eject", ejecting_, eject_begun_, scheduler_.now());
  PortMessage message;
  socket_.send(PortStep::kDone, message, 0);
  ejected_(std::move(ejecting_));
}

void LocalPort::publish_room() {
  PortMessage message;
  message.room = eject_room_;
  message.word_time = word_time_;
  socket_.send(PortStep::kRoom, message, 0);
}

}  // namespace apevp
