#include "rtl/cosim/router/router_world.h"

#include "models/packet/packet_codec.h"
#include "models/router/router.h"

namespace apevp::cosim::router {
namespace {

Word random_word(Random& random) { return {{random.next(), random.next()}}; }

// Every field that the router must pass on untouched is random.
Packet draw_packet(Random& random, const Step& step, std::uint32_t destination,
                   std::uint32_t number) {
  const Word header = random_word(random)
                          .set(regs::header::kChannel, step["channel"])
                          .set(regs::header::kDestination, destination)
                          .set(regs::header::kType, step["type"])
                          .set(regs::header::kLength, step["length"]);
  std::vector<Word> words{header};
  while (words.size() < words_announced(header)) words.push_back(random_word(random));
  words.back()
      .set(regs::footer::kSequence, number)
      .set(regs::footer::kPoison, static_cast<Fate>(step["fate"]) == Fate::kPoisoned);
  return decode_packet(words);
}

}  // namespace

RouterWorld::RouterWorld(const sc_core::sc_module_name& name, const BenchPlatform& platform,
                         Instance* rtl, const Episode& episode, std::uint64_t seed)
    : World(name),
      setup_(platform, episode),
      clock_(Clock::of(platform.router.clock)),
      rtl_(rtl),
      seed_(seed),
      random_(seed, "packets") {
  const Shape& shape = platform.shape;
  if (rtl != nullptr) {
    auto adapter = std::make_unique<RouterAdapter>("router", *rtl, shape, setup_.router);
    adapter_ = adapter.get();
    router_ = std::move(adapter);
  } else {
    router_ = std::make_unique<Router>("router", setup_.router, regs::kLinkPorts, shape.channels);
  }
  for (std::uint32_t port = 0; port < shape.ports(); ++port) {
    ports_.push_back(std::make_unique<BenchPort>(
        BenchPort::Settings{port, shape.channels, setup_.room, setup_.word_times[port], clock_},
        seed, record, [this, port](const Packet& packet) { delivered(port, packet); }));
    ports_.back()->socket().bind(router_->port(port));
  }
}

void RouterWorld::start() {
  if (adapter_ != nullptr) adapter_->power_on();
  router_->program(setup_.registers(true));
  for (const auto& port : ports_) port->start();
}

void RouterWorld::apply(const Step& step) {
  if (step.action == "send") {
    send(step);
  } else if (step.action == "block") {
    ports_[step["port"]]->block(static_cast<std::uint8_t>(step["channel"]),
                                clock_.cycles(step["cycles"]));
  } else if (step.action == "disable") {
    disable(clock_.cycles(step["cycles"]));
  } else if (step.action == "throttle" && adapter_ != nullptr) {
    adapter_->throttle(step["port"], {step["gaps"], step["stalls"]}, seed_);
  }
}

void RouterWorld::stop() {
  stopped_ = true;
  for (const auto& port : ports_) port->stop();
  if (adapter_ == nullptr) return;
  rtl_->cover("reset_mid_packet", adapter_->mid_packet());
  adapter_->power_off();
}

void RouterWorld::send(const Step& step) {
  const auto number = static_cast<std::uint32_t>(origins_.size());
  const std::uint32_t destination = setup_.address({step["x"], step["y"], step["z"]});
  const bool bad = static_cast<Fate>(step["fate"]) == Fate::kBad;
  origins_.push_back({place(step["port"], step["channel"]), bad});
  ports_[step["port"]]->send({draw_packet(random_, step, destination, number), bad, step["lag"]});
}

void RouterWorld::disable(Time duration) {
  ++disables_;
  router_->program(setup_.registers(false));
  Scheduler& scheduler = Scheduler::instance();
  scheduler.at(scheduler.now() + duration, [this] {
    if (--disables_ == 0 && !stopped_) router_->program(setup_.registers(true));
  });
}

void RouterWorld::delivered(std::uint32_t port, const Packet& packet) {
  ++packets_;
  const Origin& origin = origins_.at(packet.body->sequence);
  // The link's CRC covers every word, the channel and the poison.
  std::string what =
      fmt::format("packet {} on channel {} with the CRC {:08X}", packet.body->sequence,
                  packet.channel, encode_packet(packet, 0).back().get32(regs::footer::kLinkCrc));
  // Whether a bad packet gets through depends on the cycle of its grant.
  if (origin.bad) return record.event("output " + port_name(port), std::move(what));
  record.result(fmt::format("the flow from {} to {}", buffer_name(origin.from), port_name(port)),
                std::move(what));
}

}  // namespace apevp::cosim::router
