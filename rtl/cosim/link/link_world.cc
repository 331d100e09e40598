#include "rtl/cosim/link/link_world.h"

#include "models/link/cable.h"
#include "models/link/link.h"
#include "models/packet/packet_codec.h"
#include "rtl/cosim/link/port_user.h"
#include "rtl/cosim/link/rtl_link.h"

namespace apevp::cosim {
namespace {

constexpr std::uint32_t kWordBits = BitErrors::kWordBits;

/// Records what the near end has sent, on its way from the cable to the far end.
class WireTap {
 public:
  explicit WireTap(Record& record) : record_(record) {}

  MessageInitiator<WireProtocol> cable{"tap_cable",
                                       [this](WireStep step, WireMessage& message, Time) {
                                         note(step, message);
                                         link.send(step, message, 0);
                                       }};
  MessageTarget<WireProtocol> link{"tap_link",
                                   [this](WireStep step, WireMessage& message, Time delay) {
                                     cable.send(step, message, delay);
                                   }};

 private:
  void note(WireStep step, const WireMessage& message) {
    if (step == WireStep::kSignal) return;
    record_.event("what reaches the far end of the cable",
                  step == WireStep::kHead ? "the header " + to_hex(encode_header(message.packet))
                  : step == WireStep::kTail
                      ? fmt::format("the footer of packet {}", message.link_sequence)
                      : fmt::format("the control word '{}' {}",
                                    name_of(message.word.get<ControlKind>(regs::control::kKind)),
                                    to_hex(seal_control(message.word))));
  }

  Record& record_;
};

class LinkWorld final : public World {
 public:
  LinkWorld(const sc_core::sc_module_name& name, Instance* rtl, const LinkParams& params,
            std::uint64_t seed);

  void start() override;
  void apply(const Step& step) override;
  void stop() override;
  std::uint64_t packets() const override { return near_user_.received() + far_user_.received(); }

 private:
  /// Bits to flip in the next message of a kind.
  using Flips = std::vector<std::uint32_t>;

  LinkBlock& link(std::uint32_t end) { return end == kNearEnd ? *near_ : *far_; }
  PortUser& user(std::uint32_t end) { return end == kNearEnd ? near_user_ : far_user_; }
  Packet make_packet(const Step& step);
  void aim_flips(const Step& step);
  void forge(WireStep step, WireMessage& message);
  void tamper(unsigned from, WireStep step, WireMessage& message);

  Random random_;
  RtlLink* rtl_ = nullptr;
  std::unique_ptr<LinkBlock> near_;
  std::unique_ptr<LinkBlock> far_;
  Cable cable_;
  WireTap tap_{record};
  PortUser near_user_;
  PortUser far_user_;
  /// By the end that sends, and the target.
  std::array<std::array<Fifo<Flips>, kFlipTargets>, 2> flips_;
  /// How many of the far end's next messages get each field wrong.
  std::array<std::uint32_t, kForgeries> forgeries_{};
};

LinkWorld::LinkWorld(const sc_core::sc_module_name& name, Instance* rtl, const LinkParams& params,
                     std::uint64_t seed)
    : World(name),
      random_(seed, "packets"),
      far_(BlockFactories::models().link("far_link", params)),
      cable_("cable", params, seed),
      near_user_("near", params.word_clock(), params.channels, record),
      far_user_("far", params.word_clock(), params.channels, record) {
  if (rtl != nullptr) {
    auto link = std::make_unique<RtlLink>("near_link", *rtl, params);
    rtl_ = link.get();
    near_ = std::move(link);
    cable_.observe(params, {"rtl", "near"}, {"partner", "far"});
  } else {
    near_ = BlockFactories::models().link("near_link", params);
  }
  near_->router.bind(near_user_.socket);
  near_->wire.bind(cable_.end(kNearEnd));
  tap_.cable.bind(cable_.end(kFarEnd));
  far_->wire.bind(tap_.link);
  far_->router.bind(far_user_.socket);
  cable_.set_tamper(
      [this](unsigned from, WireStep step, WireMessage& message) { tamper(from, step, message); });
}

void LinkWorld::start() {
  if (rtl_ != nullptr) rtl_->power_on();
  near_->set_enabled(true);
  far_->set_enabled(true);
}

void LinkWorld::stop() {
  rtl_ != nullptr ? rtl_->power_off() : near_->set_enabled(false);
  far_->set_enabled(false);
}

void LinkWorld::apply(const Step& step) {
  if (step.action == "send") {
    user(step["end"]).send(make_packet(step), step["cut_through"] != 0, step["lag"]);
  } else if (step.action == "sink") {
    user(step["end"]).set_sink({step["hold"], step["whole"] != 0, step["linger"]});
  } else if (step.action == "hiccups") {
    const std::uint64_t seed = random_.next();
    if (rtl_ != nullptr) rtl_->set_hiccups({step["read_stall"], step["send_gap"]}, seed);
  } else if (step.action == "flip") {
    aim_flips(step);
  } else if (step.action == "forge") {
    ++forgeries_[step["field"]];
  } else if (step.action == "enable" || step.action == "disable") {
    link(step["end"]).set_enabled(step.action == "enable");
  } else if (step.action == "plug" || step.action == "unplug") {
    cable_.set_plugged(step.action == "plug");
  } else if (step.action == "status") {
    link(step["end"]).set_node_status(static_cast<std::uint8_t>(step["value"]));
  }
}

Packet LinkWorld::make_packet(const Step& step) {
  const auto word = [&] {
    const Word any{{random_.next(), random_.next()}};
    if (step["fill"] == kRandomFill) return any;
    Word near_miss = kMagicWord;
    near_miss.flip(static_cast<unsigned>(random_.below(kWordBits)));
    const std::array mixed{kMagicWord, kMagicWord, kStartWord, near_miss, Word{}, any};
    return mixed[step["fill"] == kMagicFill ? 0 : random_.below(mixed.size())];
  };
  const auto body = make_body();
  Packet packet{body};
  decode_header({{random_.next(), random_.next()}}, packet, *body);
  decode_footer({{random_.next(), 0}}, packet, *body);
  body->received_crc.reset();
  body->type = step["raw"] != 0 ? PacketType::kRaw : static_cast<PacketType>(1 + random_.below(6));
  body->length = step["length"];
  body->extension = word();
  if (body->length > 0) {
    const auto payload = std::make_shared<Payload>(payload_words(body->length));
    std::generate(payload->begin(), payload->end(), word);
    std::fill(bytes_of(*payload) + body->length, bytes_of(*payload) + payload->size() * kWordBytes,
              0);
    body->payload = payload;
  }
  body->count_magic_words();
  packet.channel = static_cast<std::uint8_t>(step["channel"]);
  packet.hops = static_cast<std::uint16_t>(step["hops"]);
  packet.poisoned = step["poison"] != 0;
  return packet;
}

void LinkWorld::aim_flips(const Step& step) {
  Flips bits;
  for (std::uint32_t index = 0; index < step["bits"]; ++index) {
    bits.push_back(step["word"] * kWordBits + (step["bit"] + index * step["stride"]) % kWordBits);
  }
  flips_[step["end"]][step["target"]].push(std::move(bits));
}

// These mistakes come under a good CRC.
void LinkWorld::forge(WireStep step, WireMessage& message) {
  namespace control = regs::control;
  const auto due = [this](Forgery field) {
    return forgeries_[field] > 0 && forgeries_[field]-- > 0;
  };
  if (step == WireStep::kTail && due(kForgeSequence)) {
    message.link_sequence = wrap_link_sequence(message.link_sequence + 1U);
  } else if (step == WireStep::kHead && due(kForgeChannel)) {
    message.packet.channel = regs::kMaxChannels;
  } else if (step == WireStep::kControl &&
             message.word.get<ControlKind>(control::kKind) <= ControlKind::kAck && due(kForgeAck)) {
    // Half of the numbers away, so that it names no packet in flight.
    message.word.flip(control::kAck.lsb + control::kAck.width - 1);
  }
}

// A word past the end of the message counts round again.
void LinkWorld::tamper(unsigned from, WireStep step, WireMessage& message) {
  const bool tail = step == WireStep::kTail;
  if (from == kFarEnd) forge(step, message);
  Fifo<Flips>& aimed = flips_[from][tail                      ? kFlipBody
                                    : step == WireStep::kHead ? kFlipHead
                                                              : kFlipControl];
  if (aimed.empty()) return;
  const std::uint32_t first = tail ? kHeadWords : 0;
  const std::uint32_t words = tail                      ? frame_words(*message.packet.body) - first
                              : step == WireStep::kHead ? kHeadWords
                                                        : kPreambleWords;
  for (const std::uint32_t bit : aimed.pop()) {
    message.flips.push_back(first * kWordBits + bit % (words * kWordBits));
  }
}

}  // namespace

std::uint32_t largest_payload(const LinkParams& params) {
  const std::uint32_t words = std::min(params.buffer / kWordBytes, params.replay_words());
  return std::min(regs::kMaxPayload, (words - packet_words(0)) * kWordBytes);
}

std::vector<Action> link_actions(const LinkParams& params) {
  constexpr std::uint64_t kMillion = 1'000'000;
  const Action::Argument end{"end", kNearEnd, 0, 0, {"near", "far"}};
  const auto flag = [](const char* name) { return Action::Argument{name, 0, 0, 1}; };
  return {{"configure",
           {{"timeout", 0, 0, kMillion},
            {"retry_limit", 0, 0, kMillion},
            {"bits_per_error", 0, 0, 1000 * kMillion},
            flag("skewed")}},
          {"send",
           {end,
            {"channel", 0, 0, params.channels - 1},
            {"length", kWordBytes, 0, largest_payload(params)},
            {"fill", kRandomFill, 0, 0, {"random", "magic", "mixed"}},
            {"hops", 0, 0, regs::header::kHops.max()},
            flag("raw"),
            flag("poison"),
            flag("cut_through"),
            {"lag", 0, 0, 16}}},
          {"sink", {end, {"hold", 0, 0, kMillion}, flag("whole"), {"linger", 0, 0, kMillion}}},
          {"hiccups", {{"read_stall", 0, 0, 990}, {"send_gap", 0, 0, 990}}},
          {"flip",
           {end,
            {"target", kFlipBody, 0, 0, {"head", "body", "control"}},
            {"word", 0, 0, 1023},
            {"bit", 0, 0, kWordBits - 1},
            {"bits", 1, 1, 8},
            {"stride", 1, 1, kWordBits - 1}}},
          {"forge", {{"field", kForgeSequence, 0, 0, {"sequence", "channel", "ack"}}}},
          {"enable", {end}},
          {"disable", {end}},
          {"plug", {}},
          {"unplug", {}},
          {"status", {end, {"value", 0, 0, 255}}}};
}

std::unique_ptr<World> make_link_world(const char* name, Instance* rtl, LinkParams params,
                                       const Episode& episode, std::uint64_t seed) {
  for (const Step& step : episode.steps) {
    if (step.action != "configure") continue;
    if (step["timeout"] != 0) params.retry_timeout = params.word_clock().cycles(step["timeout"]);
    if (step["retry_limit"] != 0) params.retry_limit = step["retry_limit"];
    if (step["bits_per_error"] != 0) params.bit_error_rate = 1.0 / step["bits_per_error"];
    if (step["skewed"] != 0) params.lane_skew = params.max_skew + 1;
  }
  return std::make_unique<LinkWorld>(name, rtl, params, seed);
}

}  // namespace apevp::cosim
