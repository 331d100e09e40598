#include "rtl/cosim/link/rtl_link.h"

#include <algorithm>
#include <limits>

#include "models/link/bit_errors.h"
#include "models/link/wire_observer.h"

namespace apevp::cosim {
namespace {

class SelfStartingLink final : public RtlLink {
 public:
  using RtlLink::RtlLink;

 private:
  void start_of_simulation() override { power_on(); }
};

}  // namespace

std::unique_ptr<LinkBlock> make_rtl_link(Testbed& testbed, const char* name, std::uint32_t node,
                                         const LinkParams& params) {
  Instance& rtl = testbed.instantiate(LinkSettings(params).design(), name, node);
  return std::make_unique<SelfStartingLink>(name, rtl, params);
}

RtlLink::RtlLink(const sc_core::sc_module_name& name, Instance& rtl, const LinkParams& params)
    : LinkBlock(name),
      Adapter(rtl, params.word_clock(), Phase::kAction),
      settings_(params),
      max_skew_(params.max_skew),
      buffer_bytes_(params.buffer),
      pins_(rtl, params.channels),
      scoreboard_(rtl, pins_, settings_),
      arriving_(clock_.period),
      channels_(params.channels) {}

void RtlLink::end_of_elaboration() {
  WireMessage message;
  if (wire.bound()) wire.send(WireStep::kReadsWords, message, 0);
}

void RtlLink::set_enabled(bool enabled) {
  levels_.enable = enabled;
  change_levels();
}

void RtlLink::set_node_status(std::uint8_t status) {
  if (std::exchange(levels_.node_status, status) != status) change_levels();
}

// The RTL replays the originals after a repair, and their destinations drop them as duplicates.
void RtlLink::set_salvage(Salvage salvage) {
  salvage_ = salvage;
  for (Sent& sent : unacknowledged_) {
    sent.salvageable = sent.salvageable && !salvage_.take(sent.packet);
  }
}

void RtlLink::survey(Survey& survey, std::uint32_t port) {
  survey.resource(Resource::kWire, port, wire_busy_);
  survey.buffer("link_replay", settings_.replay_words * kWordBytes, replay_buffer_);
  for (Channel& channel : channels_) survey.buffer("link", buffer_bytes_, channel.buffer);
}

void RtlLink::set_hiccups(Hiccups hiccups, std::uint64_t seed) {
  hiccups_ = hiccups;
  random_ = Random(seed, "hiccups");
}

// Changes queue, so that clearing and setting `enable` within one cycle still retrains the link.
void RtlLink::change_levels() {
  levels_.since = now();
  level_changes_.push(levels_);
  wake(now() + clock_.period);
}

void RtlLink::from_wire(WireStep step, WireMessage& message) {
  if (step != WireStep::kSignal) {
    if (!powered()) return;
    arriving_.add(step, message);
    if (arriving_.next_time() != kNever) wake(arriving_.next_time());
    return;
  }
  arriving_.clear();
  errors_ = message.errors;
  observer_ = message.observer;
  far_end_reads_words_ = message.far_end_reads_words;
  levels_.signal = message.signal;
  levels_.skewed = message.lane_skew > max_skew_;
  change_levels();
}

void RtlLink::from_router(PortStep step, PortMessage& message) {
  if (step == PortStep::kHead) {
    sending_.emplace(*message.packet);
    sending_since_ = now();
    words_sent_ = 0;
    stats_.words_sent += message.packet->words();
    unacknowledged_.push({*message.packet});
    replay_buffer_.add(message.packet->words() * kWordBytes, now());
    wake(now() + clock_.period);
  } else if (step == PortStep::kTail) {
    sending_->complete(*message.packet);
    unacknowledged_.back() = {*message.packet, !salvage_.take(*message.packet)};
  } else if (step == PortStep::kGrant) {
    channels_[message.channel].granted = true;
  } else {
    release(message.channel);
  }
}

void RtlLink::release(std::uint8_t index) {
  Channel& channel = channels_[index];
  channel.granted = false;
  channel.freed.push({now(), channel.packets.pop().packet.words()});
  channel.buffer.remove(channel.freed.back().words * kWordBytes, now());
  wake(now() + clock_.period);
  if (channel.packets.empty()) return;
  tell_router(PortStep::kOffer, index);
  if (channel.packets.front().tail_arrived != kNever) tell_router(PortStep::kComplete, index);
}

void RtlLink::tell_router(PortStep step, std::uint8_t index) {
  const Received& front = channels_[index].packets.front();
  PortMessage message{index, &front.packet,
                      step == PortStep::kOffer ? front.head_arrived : front.tail_arrived,
                      clock_.period};
  router.send(step, message, 0);
}

void RtlLink::drive_settings() {
  pins_.training_cycles.set(settings_.training_cycles);
  pins_.timeout_cycles.set(settings_.timeout_cycles);
  pins_.retry_limit.set(settings_.retry_limit);
  // What has changed before power-on holds from the start.
  pins_.signal.set(levels_.signal ? 1 : 0);
  pins_.skewed.set(levels_.skewed ? 1 : 0);
  if (!levels_.enable) level_changes_.clear();
}

bool RtlLink::cycle() {
  bool busy = drive_levels();
  busy = drive_wire() || busy;
  busy = drive_packet() || busy;
  busy = drive_channels() || busy;
  rtl_.settle();
  busy = scoreboard_.observe() || busy;
  for (; acknowledged_ < scoreboard_.acknowledged(); ++acknowledged_) {
    replay_buffer_.remove(unacknowledged_.pop().packet.words() * kWordBytes, now());
  }
  sample_wire();
  sample_events();
  const bool word_taken = pins_.tx_valid.test() && pins_.tx_ready.test();
  word_held_ = pins_.tx_valid.test() && !word_taken;
  clock_edge();

  for (std::size_t index = 0; index < channels_.size(); ++index) {
    busy = read_channel(static_cast<std::uint8_t>(index)) || busy;
  }
  publish_room();
  publish_state();
  if (word_taken && ++words_sent_ == sending_->size()) {
    sending_.reset();
    PortMessage message;
    router.send(PortStep::kDone, message, 0);
  }
  if (arriving_.next_time() != kNever) wake(arriving_.next_time());
  return busy;
}

bool RtlLink::drive_levels() {
  if (level_changes_.empty()) return false;
  bool restarted = false;
  while (!restarted && !level_changes_.empty() && is_due(level_changes_.front().since)) {
    const Levels levels = level_changes_.pop();
    restarted = (pins_.enable.test() && !levels.enable) || (pins_.signal.test() && !levels.signal);
    pins_.enable.set(levels.enable ? 1 : 0);
    pins_.signal.set(levels.signal ? 1 : 0);
    pins_.skewed.set(levels.skewed ? 1 : 0);
    pins_.node_status.set(levels.node_status);
  }
  return true;
}

bool RtlLink::drive_wire() {
  std::optional<Word> word = arriving_.take(now());
  if (word) errors_->pass(1, [&](std::uint32_t bit) { word->flip(bit); });
  if (observer_ != nullptr) {
    word ? observer_->word(arriving_.as_sent(), *word, now()) : observer_->idle(now());
  }
  pins_.wire_in_valid.set(word ? 1 : 0);
  pins_.wire_in.put(0, word.value_or(Word{}));
  return word.has_value();
}

bool RtlLink::drive_packet() {
  if (word_held_) return true;
  const bool valid = sending_ && is_due(sending_since_) && words_sent_ < sending_->known() &&
                     !(words_sent_ > 0 && hiccup(hiccups_.send_gap));
  pins_.tx_valid.set(valid ? 1 : 0);
  pins_.tx_data.put(0, valid ? sending_->word(words_sent_) : Word{});
  return sending_.has_value();
}

bool RtlLink::drive_channels() {
  constexpr std::uint32_t kMostFreed = std::numeric_limits<LinkPins::Count>::max();
  bool busy = false;
  for (unsigned index = 0; index < channels_.size(); ++index) {
    Channel& channel = channels_[index];
    busy = busy || !channel.freed.empty();
    std::uint32_t freed = 0;
    while (!channel.freed.empty() && is_due(channel.freed.front().since) &&
           freed + channel.freed.front().words <= kMostFreed) {
      freed += channel.freed.pop().words;
    }
    pins_.rx_freed.put(index, static_cast<LinkPins::Count>(freed));
    // A grant is on the pins at once, since the RTL may be about to erase that packet.
    pins_.rx_grant.set_bit(
        index, channel.granted && channel.packets.size() == 1 && channel.assembler.taken() > 0);
  }
  return busy;
}

void RtlLink::sample_wire() {
  const bool valid = pins_.wire_out_valid.test();
  if (valid) wire_busy_.add(now() - clock_.period, now());
  if (!far_end_reads_words_)
    return valid ? departing_.send(pins_.wire_out.word()) : departing_.idle();
  if (!valid) return;
  WireMessage message;
  message.word = pins_.wire_out.word();
  wire.send(WireStep::kWord, message, 0);
}

void RtlLink::sample_events() {
  if (pins_.events.get() == 0) return;
  const std::array<std::uint64_t*, kLinkEvents> counters{
      &stats_.packets_sent,      &stats_.packets_received, &stats_.retries, &stats_.faults,
      &stats_.headers_corrected, &stats_.stuffed_words,    &stats_.poisoned};
  const std::uint64_t faults = stats_.faults;
  for (unsigned bit = 0; bit < kLinkEvents; ++bit) *counters[bit] += pins_.events.test(bit) ? 1 : 0;
  if (stats_.faults != faults) show_symptom();
}

// A word is taken as soon as the edge shows it. The handshake follows in the cycle that now starts.
bool RtlLink::read_channel(std::uint8_t index) {
  Channel& channel = channels_[index];
  const bool erased = pins_.rx_erase.test(index);
  if (erased && channel.assembler.taken() > 0) {
    if (pins_.rx_grant.test(index)) mismatch("rx_erase_o[{}] erases a granted packet", index);
    channel.assembler.abandon();
    if (channel.packets.size() == 1) tell_router(PortStep::kWithdraw, index);
    channel.buffer.remove(channel.packets.back().packet.words() * kWordBytes, now());
    channel.packets.pop_back();
  }
  const bool valid = pins_.rx_valid.test(index);
  const bool ready = valid && !hiccup(hiccups_.read_stall);
  const bool was_ready = pins_.rx_ready.test(index);
  pins_.rx_ready.set_bit(index, ready);
  if (!ready) return valid || erased || was_ready;

  scoreboard_.check_received_word(index);
  const bool footer = channel.assembler.take(pins_.rx_data.word(index));
  if (footer) {
    channel.packets.back().packet = channel.assembler.packet();
    channel.packets.back().tail_arrived = now();
    if (channel.packets.size() == 1) tell_router(PortStep::kComplete, index);
  } else if (channel.assembler.taken() == 1) {
    channel.packets.push({channel.assembler.packet(), now()});
    channel.buffer.add(channel.packets.back().packet.words() * kWordBytes, now());
    stats_.buffer_peak = std::max<std::uint64_t>(stats_.buffer_peak, channel.buffer.level());
    if (channel.packets.size() == 1) tell_router(PortStep::kOffer, index);
  }
  return true;
}

void RtlLink::publish_room() {
  for (std::size_t index = 0; index < channels_.size(); ++index) {
    const std::uint32_t room = pins_.tx_room.at<LinkPins::Count>(index);
    if (std::exchange(channels_[index].room, room) == room) continue;
    PortMessage message{static_cast<std::uint8_t>(index), nullptr, 0, clock_.period, room};
    router.send(PortStep::kRoom, message, 0);
  }
}

void RtlLink::publish_state() {
  const auto status = static_cast<std::uint8_t>(pins_.peer_status.get());
  if (std::exchange(peer_status_, status) != status) show_symptom();
  const LinkState old = std::exchange(state_, static_cast<LinkState>(pins_.state.get()));
  if (old == state_) return;
  const Logger log(Component::kLink, name());
  log.log(state_ == LinkState::kFailed ? Level::kWarn : Level::kInfo, "{}", describe(state_));
  if (on_change) on_change(old);
}

}  // namespace apevp::cosim
