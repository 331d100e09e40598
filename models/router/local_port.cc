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

LocalPort::LocalPort(const RouterParams& params, std::uint32_t receive_buffer, Injected injected,
                     Ejected ejected)
    : clock_(Clock::of(params.clock)),
      word_time_(clock_.cycles(kWordBytes) / params.local_width),
      pipeline_(clock_.cycles(params.injection_cycles)),
      cuts_through_(params.injection == Injection::kCutThrough),
      inject_capacity_(params.local_buffer),
      injected_(std::move(injected)),
      eject_capacity_(receive_buffer),
      ejected_(std::move(ejected)) {}

void LocalPort::inject(SharedBody body) {
  to_inject_.push(std::move(body));
  start_injection();
}

void LocalPort::free(std::uint32_t words) {
  eject_buffer_.remove(words * kWordBytes, scheduler_.now());
  publish_room();
}

void LocalPort::survey(Survey& survey, std::uint32_t index) {
  survey.resource(Resource::kLocalPort, 2 * index, inject_busy_);
  survey.resource(Resource::kLocalPort, 2 * index + 1, eject_busy_);
  survey.buffer("injection", inject_capacity_, inject_buffer_);
  survey.buffer("nic_rx", eject_capacity_, eject_buffer_);
}

void LocalPort::from_router(PortStep step, const PortMessage& message, Time /*delay*/) {
  const Time now = scheduler_.now();
  if (step == PortStep::kRelease) {
    inject_buffer_.remove(buffered_.pop().packet.words() * kWordBytes, now);
    if (!buffered_.empty()) offer_front();
    start_injection();
  } else if (step == PortStep::kHead) {
    ++stats_.ejected;
    stats_.words_ejected += message.packet->words();
    eject_begun_ = now;
    eject_end_ = now + message.packet->words() * word_time_;
    eject_busy_.add(now, eject_end_);
    eject_buffer_.add(message.packet->words() * kWordBytes, now);
    publish_room();
  } else if (step == PortStep::kTail) {
    ejecting_ = *message.packet;
    scheduler_.at(clock_.edge(std::max(eject_end_, now)), Phase::kAction,
                  Callback::to<&LocalPort::finish_ejection>(this));
  }
}

void LocalPort::start_injection() {
  if (injecting_ || to_inject_.empty()) return;
  const std::uint32_t words = to_inject_.front()->words();
  if (inject_buffer_.level() + words * kWordBytes > inject_capacity_) return;
  injecting_ = true;
  inject_begun_ = scheduler_.now();
  inject_buffer_.add(words * kWordBytes, inject_begun_);
  ++stats_.injected;
  stats_.buffer_peak = std::max(stats_.buffer_peak, inject_buffer_.level());
  const Time begin = clock_.edge(inject_begun_);
  const Time end = clock_.edge(begin + words * word_time_);
  inject_busy_.add(begin, end);
  scheduler_.at(end, Phase::kAction, Callback::to<&LocalPort::finish_injection>(this));
  if (cuts_through_) enter_router(begin + word_time_, end);
}

void LocalPort::finish_injection() {
  const Time now = scheduler_.now();
  if (injections_) draw(injections_, "inject", Packet{to_inject_.front()}, inject_begun_, now);
  if (!cuts_through_) enter_router(now, now);
  const SharedBody body = to_inject_.pop();
  injecting_ = false;
  start_injection();
  injected_(*body);
}

// Nothing can stop the packet now, so the router may hear of times that lie ahead.
void LocalPort::enter_router(Time head, Time tail) {
  buffered_.push({Packet{to_inject_.front()}, head + pipeline_, tail + pipeline_});
  if (buffered_.size() == 1) offer_front();
}

void LocalPort::offer_front() {
  const Buffered& front = buffered_.front();
  PortMessage message{0, &front.packet, front.head_arrived, word_time_};
  router_.send(PortStep::kOffer, message, 0);
  message.arrived = front.tail_arrived;
  router_.send(PortStep::kComplete, message, 0);
}

void LocalPort::finish_ejection() {
  if (ejections_) draw(ejections_, "eject", ejecting_, eject_begun_, scheduler_.now());
  PortMessage message;
  router_.send(PortStep::kDone, message, 0);
  ejected_(std::move(ejecting_));
}

void LocalPort::publish_room() {
  PortMessage message;
  message.room = (eject_capacity_ - eject_buffer_.level()) / kWordBytes;
  message.word_time = word_time_;
  router_.send(PortStep::kRoom, message, 0);
}

}  // namespace apevp
