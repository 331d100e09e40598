#include "rtl/cosim/dma/dma_world.h"

#include "models/packet/packet_codec.h"

namespace apevp::cosim::dma {
namespace {

constexpr std::uint64_t kLongestWait = 100'000;

std::vector<Action::Argument> payload_arguments(const std::vector<Action::Argument>& more) {
  std::vector<Action::Argument> arguments{
      {"length", 64, 1, regs::kMaxPayload}, {"offset", 0, 0, kPage - 1},
      {"split", 0, 0, regs::kMaxPayload},   {"second_offset", 0, 0, kPage - 1},
      {"latency", 10, 0, kLongestWait},     {"fault", 0, 0, regs::kMaxPayload}};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

Action::Argument yes_or_no(const char* name) { return {name, 0, 0, 1, {"no", "yes"}}; }

const char* describe(DataPath::Verdict verdict) {
  return verdict == DataPath::Verdict::kOk        ? "ok"
         : verdict == DataPath::Verdict::kCorrupt ? "corrupt"
                                                  : "bus error";
}

}  // namespace

std::vector<Action> DmaWorld::actions() {
  std::vector<std::string> channels(kChannelNames.begin(), kChannelNames.end());
  channels.emplace_back("all");
  const std::vector<std::string> damages{"none",      "poison",  "crc",   "header",
                                         "extension", "payload", "footer"};
  return {{"send", payload_arguments({yes_or_no("peer")})},
          {"receive", payload_arguments({{"delay", 0, 0, kLongestWait},
                                         yes_or_no("drop"),
                                         {"damage", 0, 0, damages.size() - 1, damages}})},
          {"stall",
           {{"channel", kChannels, 0, kChannels, channels},
            {"percent", 50, 0, 95},
            yes_or_no("wait_for_valid")}},
          {"limit", {{"bursts", 0, 0, 4096}}}};
}

DmaWorld::DmaWorld(const sc_core::sc_module_name& name, Instance* rtl, const DataPathParams& params,
                   std::uint64_t seed)
    : World(name), clock_(params.clock), random_(seed, "dma"), memory_(clock_, record) {
  if (rtl == nullptr) {
    data_path_ = make_data_path_model(params, memory_);
    return;
  }
  auto adapter = std::make_unique<DataPathAdapter>(*rtl, clock_, memory_, seed);
  adapter_ = adapter.get();
  data_path_ = std::move(adapter);
}

void DmaWorld::apply(const Step& step) {
  if (step.action == "send") return send(step);
  if (step.action == "receive") return receive(step);
  // The model has no pins to stall.
  if (adapter_ == nullptr) return;
  if (step.action == "stall") return stall(step);
  adapter_->pacing().most_open = step["bursts"] == 0 ? ~0U : step["bursts"];
}

void DmaWorld::stop() {
  if (adapter_ == nullptr) return;
  adapter_->scoreboard().cover_reset();
  adapter_->power_off();
}

void DmaWorld::stall(const Step& step) {
  for (std::uint8_t id = 0; id < kChannels; ++id) {
    if (step["channel"] != id && step["channel"] != kChannels) continue;
    adapter_->pacing().set_habit(static_cast<ChannelId>(id),
                                 {step["percent"], step["wait_for_valid"] != 0});
  }
}

void DmaWorld::send(const Step& step) {
  const BusSegments source = map_segments(step);
  const auto sent = [this, source](const OpenBody& body, bool ok) {
    ++packets_;
    unmap(source);
    if (!ok) return record.result("packets", "bus error");
    record.result("packets", fmt::format("{} bytes with the footer {}", body->length,
                                         to_hex(encode_footer({body}))));
  };
  data_path_->packetize(random_head(step["length"]), source, step["peer"] != 0, sent);
}

void DmaWorld::receive(const Step& step) {
  const BusSegments area = map_segments(step);
  data_path_->receive(random_packet(step["length"], static_cast<Damage>(step["damage"])));
  const auto placed = [this, area](DataPath::Verdict verdict) {
    ++packets_;
    const std::uint32_t crc = unmap(area);
    // What a failed write leaves behind depends on how it was cut into bursts.
    const bool known = verdict != DataPath::Verdict::kBusError;
    record.result(
        "statuses",
        describe(verdict) + (known ? fmt::format(", leaving memory with CRC {:08X}", crc) : ""));
  };
  Scheduler& scheduler = Scheduler::instance();
  last_command_ = std::max(last_command_, scheduler.now() + clock_.cycles(step["delay"]));
  scheduler.at(last_command_, [this, placed, target = step["drop"] != 0 ? BusSegments{} : area] {
    data_path_->place(target, placed);
  });
}

OpenBody DmaWorld::random_head(std::uint32_t length) {
  auto body = make_body();
  Packet unused;
  decode_header(Word{{random_.next(), random_.next()}}, unused, *body);
  if (!body->extended()) body->type = PacketType::kPut;
  body->length = length;
  body->extension = {{random_.next(), random_.next()}};
  return body;
}

Packet DmaWorld::random_packet(std::uint32_t length, Damage damage) {
  const auto one_bit_of = [this](Field field) { return 1U << random_.below(field.width); };
  const auto any_value_of = [this](Field field) { return random_.next() & field.max(); };
  const OpenBody body = random_head(length);
  const auto payload = std::make_shared<Payload>(payload_words(length));
  std::generate_n(bytes_of(*payload), length, [this] { return random_.next(); });
  body->payload = payload;
  body->source = any_value_of(regs::footer::kSource);
  body->sequence = any_value_of(regs::footer::kSequence);
  Packet packet{body};
  packet.hops = any_value_of(regs::header::kHops);
  packet.channel = any_value_of(regs::header::kChannel);
  packet.poisoned = damage == Damage::kPoison;

  std::uint32_t crc = encode_footer(packet).get32(regs::footer::kEndToEndCrc);
  constexpr unsigned kWordBits = 8 * kWordBytes;
  if (damage == Damage::kCrc) crc ^= one_bit_of(regs::footer::kEndToEndCrc);
  if (damage == Damage::kHeader) body->destination ^= one_bit_of(regs::header::kDestination);
  if (damage == Damage::kExtension) body->extension.flip(random_.below(kWordBits));
  if (damage == Damage::kFooter) body->sequence ^= one_bit_of(regs::footer::kSequence);
  if (damage == Damage::kPayload) {
    Word& word = (*payload)[random_.below(payload->size())];
    word.flip(random_.below(kWordBits));
  }
  body->received_crc = crc;
  return packet;
}

// Half of the pages end in a run of ones, so that stepping to the next one carries a long way.
// The top bits are random and never carry, which keeps areas apart.
std::uint64_t DmaWorld::random_page() {
  constexpr unsigned kCarryBits = 36;
  const std::uint64_t ones = (std::uint64_t{1} << random_.below(kCarryBits)) - 1;
  const std::uint64_t page = random_.next() & ~(std::uint64_t{1} << kCarryBits);
  return (random_.below(2) == 0 ? page : page | ones) * kPage;
}

BusSegments DmaWorld::map_segments(const Step& step) {
  const std::uint32_t length = step["length"];
  const std::uint32_t first = step["split"] == 0 ? length : std::min(step["split"], length);
  BusSegments segments{{random_page() + step["offset"], first}};
  if (first < length) segments.push_back({random_page() + step["second_offset"], length - first});
  // `fault` counts from 1, so 0 wraps to a byte that no segment has.
  std::uint32_t faulty = step["fault"] - 1;
  for (const BusSegment& segment : segments) {
    memory_.map(segment, step["latency"],
                faulty < segment.length ? std::optional(faulty) : std::nullopt, random_);
    faulty -= segment.length;
  }
  return segments;
}

std::uint32_t DmaWorld::unmap(const BusSegments& segments) {
  std::uint32_t crc = 0;
  for (const BusSegment& segment : segments) crc = memory_.unmap(segment, crc);
  return crc;
}

}  // namespace apevp::cosim::dma
