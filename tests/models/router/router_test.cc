// The crossbar alone, and switches joined in lines and rings.
#include "models/router/router.h"

#include <gmock/gmock.h>

#include "tests/models/router/network.h"

namespace apevp::test {
namespace {

using testing::HasSubstr;

/// A router with a source and a sink on every port. A packet's destination is its output port.
class Crossbar : public sc_core::sc_module {
 public:
  static constexpr std::uint32_t kLinkPorts = 4;

  explicit Crossbar(const RouterParams& params, const sc_core::sc_module_name& name = "crossbar")
      : sc_module(name), router("router", params, kLinkPorts, 1) {
    for (std::uint32_t index = 0; index < kLinkPorts + params.local_ports; ++index) {
      ports_.emplace_back(
          params, kMebibyte, [](const PacketBody&, std::uint32_t) {},
          [this, index](const Packet& packet) {
            sources += std::to_string(packet.body->source);
            outputs += std::to_string(index);
            times.push_back(now());
          });
      sockets_.emplace_back(
          sc_core::sc_gen_unique_name("port"),
          [inlet = ports_.back().inlet()](PortStep step, PortMessage& message, Time) {
            inlet.send(step, message, 0);
          });
      sockets_.back().bind(router.port(index));
      ports_.back().connect(sockets_.back().outlet());
    }
  }

  void enable() { router.set_routing(std::make_unique<ByPort>()); }
  void send(std::uint32_t from, std::uint32_t to, unsigned count = 1) {
    PacketBody body = body_of_words(20);
    body.source = from;
    body.destination = to;
    for (unsigned i = 0; i < count; ++i) ports_[from].inject({packet_of(body).body});
  }

  Router router;
  std::string sources;
  std::string outputs;
  std::vector<Time> times;

 private:
  struct ByPort final : RoutingFunction {
    Route route(std::uint32_t destination, Route /*from*/) const override {
      return {static_cast<std::uint16_t>(destination), 0};
    }
  };

  void start_of_simulation() override {
    for (LocalPort& port : ports_) port.open();
  }

  std::deque<LocalPort> ports_;
  std::deque<MessageInitiator<PortProtocol>> sockets_;
};

std::string winners_of_contention(Arbitration arbitration) {
  RouterParams params;
  params.arbitration = arbitration;
  Crossbar crossbar(params);
  crossbar.enable();
  for (const std::uint32_t from : {3, 0, 2}) crossbar.send(from, 1, 3);
  run_to_rest();
  return crossbar.sources;
}

TEST(Router, RoundRobinTakesTheInputsInTurn) {
  EXPECT_EQ(winners_of_contention(Arbitration::kRoundRobin), "023023023");
}

TEST(Router, FixedPriorityFavoursTheLowestPort) {
  EXPECT_EQ(winners_of_contention(Arbitration::kFixedPriority), "000222333");
}

TEST(Router, ServesDistinctOutputsAtOnceAndBackToBack) {
  const RouterParams params;
  Crossbar crossbar(params);
  crossbar.enable();
  for (const std::uint32_t from : {0, 1, 2}) crossbar.send(from, from + 1, 2);
  run_to_rest();
  const Time packet = Clock::of(params.clock).cycles(20);
  const Time first = packet + Clock::of(params.clock).cycles(params.route_cycles) + packet;
  EXPECT_THAT(crossbar.times, testing::ElementsAre(first, first, first, first + packet,
                                                   first + packet, first + packet));
}

TEST(Router, MovesNothingUntilItHasRoutes) {
  Crossbar crossbar({});
  crossbar.send(0, 1);
  run_to_rest();
  ASSERT_EQ(crossbar.router.blocked().size(), 1U);
  EXPECT_FALSE(crossbar.router.blocked()[0].to.has_value());
  crossbar.enable();
  run_to_rest();
  EXPECT_EQ(crossbar.outputs, "1");
}

TEST(Router, KeepsEachInputToOneLocalPort) {
  RouterParams params;
  params.local_ports = 2;
  Crossbar crossbar(params);
  crossbar.enable();
  for (const std::uint32_t from : {0, 1, 2, 3, 1}) {
    crossbar.send(from, Route::kLocal);
    run_to_rest();
  }
  EXPECT_EQ(crossbar.outputs, "45455");
}

TEST(Router, EjectsAPacketRoutedToAPortThatItLacks) {
  Crossbar crossbar({});
  crossbar.enable();
  crossbar.send(0, 5);
  run_to_rest();
  EXPECT_EQ(crossbar.outputs, "4");
}

TEST(Switch, UsesItsOnlyChannelWhenTheRoutesAskForASecond) {
  NetworkParams params;
  params.nodes = 3;
  params.wraps = true;
  params.link.channels = 1;
  Network network(params);
  network.train();
  network.send(2, 0, random_body(64));
  network.drain();
  EXPECT_EQ(network.total("link_faults"), 0U);
}

/// What one more hop costs a packet of `words`.
Time cost_of_a_hop(NetworkParams params, std::uint32_t words) {
  params.nodes = 4;
  Network network(params);
  network.train();
  std::array<Time, 2> latency{};
  for (const std::uint32_t hops : {2, 3}) {
    const Time start = now();
    network.send(0, hops, body_of_words(words));
    network.drain();
    EXPECT_EQ(network.deliveries.back().packet.hops, hops);
    latency[hops - 2] = network.deliveries.back().time - start;
  }
  return latency[1] - latency[0];
}

// With the defaults a router cycle equals a word time, so nothing waits for a clock edge.
TEST(Switch, CutThroughPaysPerHopForTheHeadAlone) {
  const NetworkParams params;
  EXPECT_EQ(cost_of_a_hop(params, 200),
            params.link.latency +
                params.link.word_clock().cycles(kHeadWords + params.router.route_cycles));
}

TEST(Switch, StoreAndForwardPaysPerHopForTheWholeFrame) {
  NetworkParams params;
  params.router.switching = Switching::kStoreAndForward;
  EXPECT_EQ(cost_of_a_hop(params, 200),
            params.link.latency +
                params.link.word_clock().cycles(kPreambleWords + 200 + params.router.route_cycles));
}

TEST(Switch, WaitsForTheTailWhenTheOutputWouldOutrunTheInput) {
  NetworkParams params;
  params.router.local_width = 32;
  Network network(params);
  network.train();
  const Time start = now();
  network.send(0, 1, body_of_words(200));
  network.drain();
  // Injection and ejection take 100 cycles each. The head is routed while the frame comes in.
  EXPECT_EQ(network.deliveries.at(0).time - start,
            params.link.latency + params.link.word_clock().cycles(100 + params.router.route_cycles +
                                                                  kPreambleWords + 200 + 100));
}

TEST(Switch, KeepsTheTwoCablesOfARingOfTwoApart) {
  NetworkParams params;
  params.wraps = true;
  Network network(params);
  network.train();
  network.send_many(0, 1, random_body(4096), 10);
  network.send_many(1, 0, random_body(4096), 20);
  network.send(1, 1, random_body(4096));
  network.drain();
  EXPECT_EQ(network.link(1, 1).stats().packets_received, 10U);
  EXPECT_EQ(network.link(0, 1).stats().packets_received, 20U);
  EXPECT_EQ(network.total("packet_hops"), 30U);
}

NetworkParams ring_of_eight_with_one_packet_buffers() {
  NetworkParams params;
  params.nodes = 8;
  params.wraps = true;
  params.link.buffer = 64 * kWordBytes;
  return params;
}

void send_tornado(Network& network) {
  for (std::uint32_t from = 0; from < 8; ++from) {
    network.send_many(from, (from + 3) % 8, body_of_words(64), 200);
  }
}

TEST(Switch, ASaturatingTornadoDrains) {
  Network network(ring_of_eight_with_one_packet_buffers());
  network.train();
  send_tornado(network);
  network.drain();
  EXPECT_EQ(network.total("packet_hops"), 8U * 200 * 3);
}

TEST(Switch, WithoutTheWrapChannelATornadoDeadlocksAndSaysWhere) {
  NetworkParams params = ring_of_eight_with_one_packet_buffers();
  params.wrap_channel = false;
  Network network(params);
  network.train();
  send_tornado(network);
  run_to_rest();
  for (std::uint32_t index = 0; index < params.nodes; ++index) {
    EXPECT_THAT(network.node(index).describe_blocked(),
                testing::Contains(HasSubstr("from x- channel 0 waits for x+ channel 0")));
  }
}

}  // namespace
}  // namespace apevp::test
