#include "rtl/cosim/router/router_adapter.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "models/base/random.h"

namespace apevp::cosim::router {

RouterAdapter::RouterAdapter(const sc_core::sc_module_name& name, Instance& rtl, const Shape& shape,
                             const RouterParams& params)
    : RouterBlock(name),
      Adapter(rtl, Clock::of(params.clock), Phase::kArbitration),
      shape_(shape),
      params_(params),
      pins_(rtl, shape),
      scoreboard_(rtl, shape_, pins_),
      ports_(shape.ports()),
      buffers_(shape.buffers()) {
  for (std::uint32_t index = 0; index < shape.ports(); ++index) {
    ports_[index].socket = std::make_unique<MessageTarget<PortProtocol>>(
        fmt::format("port{}", index).c_str(),
        [this, index](PortStep step, PortMessage& message, Time) {
          from_port(index, step, message);
        });
  }
}

void RouterAdapter::program(const RouteRegisters& registers) {
  registers_ = registers;
  drive_registers();
  touch();
}

std::vector<BlockedPacket> RouterAdapter::blocked() const {
  std::vector<BlockedPacket> packets;
  for (std::uint32_t index = 0; index < buffers_.size(); ++index) {
    const Buffer& buffer = buffers_[index];
    if (!buffer.waiting) continue;
    const Route from = place(index / shape_.channels, index % shape_.channels);
    // No pin shows where a waiting packet is bound, so this is where the scoreboard expects it.
    const PacketBody& body = *buffer.front->packet().body;
    const std::optional<Route> to = scoreboard_.route(body.destination, from);
    packets.push_back({from, to, buffer.front->size(), to ? buffers_[shape_.buffer(*to)].room : 0,
                       body.source, body.destination});
  }
  return packets;
}

void RouterAdapter::throttle(std::uint32_t port, Throttle throttle, std::uint64_t seed) {
  ports_[port].throttle = throttle;
  throttle_seed_ = seed;
}

void RouterAdapter::drive_settings() {
  last_edge_ = now();
  pins_.route_cycles.set(params_.route_cycles);
  pins_.store_and_forward.set(params_.switching == Switching::kStoreAndForward);
  pins_.fixed_priority.set(params_.arbitration == Arbitration::kFixedPriority);
  pins_.out_ready.set(~std::uint64_t{0});
  drive_registers();
  drive_outruns();
  for (std::uint32_t buffer = 0; buffer < buffers_.size(); ++buffer) drive_room(buffer);
}

void RouterAdapter::from_port(std::uint32_t index, PortStep step, const PortMessage& message) {
  const Route at = place(index, message.channel);
  const std::uint32_t buffer = shape_.buffer(at);
  switch (step) {
    case PortStep::kOffer:
      offer(at, message);
      break;
    case PortStep::kComplete:
      complete(buffer, message);
      break;
    case PortStep::kWithdraw:
      rtl_.cover("withdrawn");
      end_stall(at);
      remove_front(buffer);
      break;
    case PortStep::kRoom:
      set_word_time(ports_[index].output_word_time, message.word_time);
      buffers_[buffer].room = message.room;
      drive_room(buffer);
      break;
    case PortStep::kDone:
      pins_.out_done.set_bit(index, true);
      guarded([this] {
        rtl_.settle();
        take_releases();
      });
      break;
    default:
      SC_REPORT_ERROR(name(), "a port sent a step that only the router may send");
  }
  touch();
}

void RouterAdapter::offer(Route from, const PortMessage& message) {
  const std::uint32_t buffer = shape_.buffer(from);
  set_word_time(ports_[from.port].input_word_time, message.word_time);
  pins_.in_offer.set_bit(buffer, true);
  pins_.in_header.put(buffer, buffers_[buffer].front.emplace(*message.packet).word(0));
  pins_.in_whole.set_bit(buffer, false);
  pins_.in_head_age.put(buffer, age_of(message.arrived));
  buffers_[buffer].waiting = true;
  if (std::count(ageing_.begin(), ageing_.end(), buffer) == 0) ageing_.push_back(buffer);
}

void RouterAdapter::complete(std::uint32_t buffer, const PortMessage& message) {
  buffers_[buffer].front->complete(*message.packet);
  pins_.in_whole.set_bit(buffer, true);
  pins_.in_tail_age.put(buffer, age_of(message.arrived));
  if (std::count(ageing_.begin(), ageing_.end(), buffer) == 0) ageing_.push_back(buffer);
}

void RouterAdapter::remove_front(std::uint32_t buffer) {
  buffers_[buffer].front.reset();
  buffers_[buffer].waiting = false;
  pins_.in_offer.set_bit(buffer, false);
}

// That of the output for which this buffer's packet has waited.
void RouterAdapter::end_stall(Route from) {
  const Packet& packet = buffers_[shape_.buffer(from)].front->packet();
  const std::optional<Route> to = scoreboard_.route(packet.body->destination, from);
  if (!to) return;
  ports_[to->port].stalled.stop(now());
  ports_[to->port].total_stall.stop(now());
}

void RouterAdapter::set_word_time(Time& known, Time word_time) {
  if (std::exchange(known, word_time) != word_time) drive_outruns();
}

void RouterAdapter::drive_registers() {
  pins_.control.set(registers_.control);
  pins_.ring.put(0, registers_.ring);
  pins_.decode.put(0, registers_.decode);
}

void RouterAdapter::drive_outruns() {
  unsigned bit = 0;
  for (const Port& input : ports_) {
    for (const Port& output : ports_) {
      pins_.outruns.set_bit(bit++, output.output_word_time < input.input_word_time);
    }
  }
}

void RouterAdapter::drive_room(std::uint32_t buffer) {
  constexpr std::uint32_t kMostRoom = std::numeric_limits<std::uint16_t>::max();
  pins_.out_room.put(buffer,
                     static_cast<std::uint16_t>(std::min(buffers_[buffer].room, kMostRoom)));
}

void RouterAdapter::touch() {
  unsettled_ = true;
  wake(coming_edge());
}

Time RouterAdapter::coming_edge() const { return clock_.edge(std::max(now(), last_edge_ + 1)); }

std::uint8_t RouterAdapter::age_of(Time arrived) const {
  return static_cast<std::uint8_t>(
      std::min<Time>((coming_edge() - arrived) / clock_.period, kOldestAge));
}

bool RouterAdapter::cycle() {
  while (std::exchange(unsettled_, false)) {
    rtl_.settle();
    take_releases();
  }
  scoreboard_.before_edge();
  for (const std::uint32_t index : scoreboard_.starved()) {
    ports_[index].stalled.start(now());
    ports_[index].total_stall.start(now());
  }
  clock_edge();
  last_edge_ = now();
  scoreboard_.after_edge();

  const bool was_done = pins_.out_done.get() != 0;
  pins_.out_done.set(0);
  released_ = {};
  take_grants();
  const bool aged = advance_ages();
  const bool streaming = drive_beats();
  rtl_.settle();
  scoreboard_.check_beats();
  take_beats();
  take_releases();
  return was_done || aged || streaming || scoreboard_.owed();
}

void RouterAdapter::take_grants() {
  for (const std::uint32_t index : ports_on(pins_.in_grant)) {
    Port& input = ports_[index];
    input.channel = pins_.in_channel.at<std::uint8_t>(index);
    input.words_read = 0;
    buffers_[shape_.buffer(place(index, input.channel))].waiting = false;
    end_stall(place(index, input.channel));
    reading_.add(index);
    PortMessage message{input.channel};
    input.socket->send(PortStep::kGrant, message, 0);
  }
}

void RouterAdapter::take_releases() {
  scoreboard_.check_releases();
  for (const std::uint32_t index : ports_on(pins_.in_release).without(released_)) {
    Port& input = ports_[index];
    released_.add(index);
    remove_front(shape_.buffer(place(index, input.channel)));
    touch();
    PortMessage message{input.channel};
    input.socket->send(PortStep::kRelease, message, 0);
  }
}

// The ages are those that the coming edge will sample, so they need no evaluation of their own.
bool RouterAdapter::advance_ages() {
  const auto advance = [](const Pin& ages, std::uint32_t buffer) {
    const auto age = ages.at<std::uint8_t>(buffer);
    if (age < kOldestAge) ages.put(buffer, static_cast<std::uint8_t>(age + 1));
    return age < kOldestAge;
  };
  const auto is_at_rest = [&](std::uint32_t buffer) {
    if (!buffers_[buffer].waiting) return true;
    const bool head_aged = advance(pins_.in_head_age, buffer);
    const bool tail_aged = pins_.in_whole.test(buffer) && advance(pins_.in_tail_age, buffer);
    return !head_aged && !tail_aged;
  };
  ageing_.erase(std::remove_if(ageing_.begin(), ageing_.end(), is_at_rest), ageing_.end());
  return !ageing_.empty();
}

bool RouterAdapter::drive_beats() {
  bool streaming = !taken_.empty();
  for (const std::uint32_t index : std::exchange(taken_, {})) {
    pins_.in_count.put<std::uint8_t>(index, 0);
    pins_.in_last.set_bit(index, false);
  }
  if (!throttle_seed_) {
    for (const std::uint32_t index : reading_) streaming |= drive_beat(index, shape_.beat_words);
    return streaming;
  }
  // Seeded from the time, so that the cycles that are skipped change nothing.
  Random random(*throttle_seed_ + now(), "throttle");
  for (std::uint32_t index = 0; index < ports_.size(); ++index) {
    const Throttle& throttle = ports_[index].throttle;
    pins_.out_ready.set_bit(index, random.below(100) >= throttle.stalls);
    const bool gap = random.below(100) < throttle.gaps;
    if (!reading_.has(index)) continue;
    rtl_.cover("input_gap", gap);
    streaming |= drive_beat(index, gap ? random.below(shape_.beat_words) : shape_.beat_words);
  }
  return streaming;
}

// Returns false if nothing more can come before the port's kComplete. The words of a body that
// fills in place come unannounced.
bool RouterAdapter::drive_beat(std::uint32_t index, std::uint32_t most_words) {
  if (pins_.in_count.at<std::uint8_t>(index) != 0) return true;
  const Port& input = ports_[index];
  const PacketReader& packet = *buffers_[shape_.buffer(place(index, input.channel))].front;
  const std::uint32_t count = std::min(most_words, packet.known() - input.words_read);
  for (std::uint32_t word = 0; word < count; ++word) {
    pins_.in_data.put(index * shape_.beat_words + word, packet.word(input.words_read + word));
  }
  pins_.in_count.put(index, static_cast<std::uint8_t>(count));
  pins_.in_last.set_bit(index, input.words_read + count == packet.size());
  return packet.is_complete() || input.words_read + 1 < packet.size();
}

void RouterAdapter::take_beats() {
  for (const std::uint32_t index : reading_) {
    const auto count = pins_.in_count.at<std::uint8_t>(index);
    if (count == 0 || !pins_.in_ready.test(index)) continue;
    ports_[index].words_read += count;
    taken_.add(index);
    if (pins_.in_last.test(index)) reading_.remove(index);
  }
  for (std::uint32_t index = 0; index < ports_.size(); ++index) {
    const auto count = pins_.out_count.at<std::uint8_t>(index);
    if (count == 0 || !pins_.out_ready.test(index)) continue;
    Port& output = ports_[index];
    output.head_due |= output.leaving.taken() == 0;
    for (std::uint32_t word = 0; word < count; ++word) {
      output.tail_due = output.leaving.take(pins_.out_data.word(index * shape_.beat_words + word));
    }
    if (output.head_due || output.tail_due) forwarding_.add(index);
  }
  for (const std::uint32_t index : forwarding_) forward(index);
}

// A link takes its room back while it recovers. A header that was in a pipeline just then waits.
void RouterAdapter::forward(std::uint32_t index) {
  Port& output = ports_[index];
  const Packet& packet = output.leaving.packet();
  if (output.head_due &&
      buffers_[shape_.buffer(place(index, packet.channel))].room < packet.words()) {
    return;
  }
  forwarding_.remove(index);
  PortMessage message{packet.channel, &packet};
  if (std::exchange(output.head_due, false)) output.socket->send(PortStep::kHead, message, 0);
  if (std::exchange(output.tail_due, false)) output.socket->send(PortStep::kTail, message, 0);
}

}  // namespace apevp::cosim::router
