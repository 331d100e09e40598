#include "rtl/cosim/router/bench_setup.h"

#include "rtl/cosim/errors.h"

namespace apevp::cosim::router {

namespace fields = regs::router;

std::vector<Action> BenchPlatform::actions() const {
  using Argument = Action::Argument;
  constexpr std::uint64_t kLongestWait = 100'000;
  constexpr std::uint64_t kMostRoom = 1 << 22;
  // Any more, and a port's own stalls could pass for the router's.
  constexpr std::uint64_t kMostPercent = 90;
  const std::uint64_t last_position = fields::kRingPosition.max();
  const auto choice = [](const char* name, auto fallback, std::vector<std::string> choices) {
    return Argument{name, static_cast<std::uint64_t>(fallback), 0, choices.size() - 1,
                    std::move(choices)};
  };
  std::vector<std::string> port_names;
  for (std::uint32_t port = 0; port < shape.ports(); ++port) port_names.push_back(port_name(port));
  const Argument port = choice("port", 0, port_names);
  const Argument channel{"channel", 0, 0, shape.channels - 1};
  const Argument cycles{"cycles", 100, 1, kLongestWait};
  const std::vector<std::string> dimensions{"x", "y", "z", "3"};
  const Ring ring;
  return {{"configure",
           {choice("switching", router.switching, {"cut-through", "store-and-forward"}),
            choice("arbitration", router.arbitration, {"round-robin", "fixed-priority"}),
            {"route_cycles", router.route_cycles, 0, kOldestAge},
            {"room", Setup::kDefaultRoom, packet_words(0, false), kMostRoom},
            choice("first", 0, dimensions),
            choice("second", 1, dimensions),
            choice("third", 2, dimensions),
            {"wrap_channel", 1, 0, 1}}},
          {"ring",
           {choice("dimension", 0, {"x", "y", "z"}),
            {"radix", ring.radix, 1, last_position + 1},
            {"position", ring.position, 0, last_position},
            {"plus_reach", ring.plus_reach, 0, last_position}}},
          {"slow", {port, {"factor", 2, 1, 16}}},
          {"send",
           {port,
            channel,
            {"x", 0, 0, last_position},
            {"y", 0, 0, last_position},
            {"z", 0, 0, last_position},
            {"length", 64, 0, regs::kMaxPayload},
            choice("type", PacketType::kPut,
                   {"raw", "put", "send", "get", "get-data", "notify", "status"}),
            choice("fate", Fate::kGood, {"good", "poisoned", "bad"}),
            {"lag", 0, 0, kLongestWait}}},
          {"block", {port, channel, cycles}},
          {"disable", {cycles}},
          {"throttle", {port, {"gaps", 0, 0, kMostPercent}, {"stalls", 0, 0, kMostPercent}}}};
}

std::uint32_t Ring::bits() const {
  std::uint32_t bits = 0;
  while ((radix - 1) >> bits != 0) ++bits;
  return bits;
}

Setup::Setup(const BenchPlatform& platform, const Episode& episode) : router(platform.router) {
  for (std::uint32_t port = 0; port < platform.shape.ports(); ++port) {
    word_times.push_back(platform.word_time(port));
  }
  for (const Step& step : episode.steps) {
    if (step.action == "configure") {
      router.switching = static_cast<Switching>(step["switching"]);
      router.arbitration = static_cast<Arbitration>(step["arbitration"]);
      router.route_cycles = step["route_cycles"];
      room = step["room"];
      order = {step["first"], step["second"], step["third"]};
      wrap_channel = step["wrap_channel"] != 0;
    } else if (step.action == "ring") {
      rings[step["dimension"]] = {step["radix"], step["position"], step["plus_reach"]};
    } else if (step.action == "slow") {
      word_times[step["port"]] = platform.word_time(step["port"]) * step["factor"];
    } else {
      continue;
    }
    if (step.cycle == 0) continue;
    throw Refusal(
        fmt::format("the step '{}' holds from one reset to the next, so it must be in "
                    "cycle 0, not in cycle {}",
                    step.action, step.cycle));
  }
}

// Not the driver's routine, since the bench also programs what a driver never would.
RouteRegisters Setup::registers(bool enabled) const {
  RouteRegisters registers;
  registers.control = fields::kControlEnable.with(enabled) |
                      fields::kControlWrapChannel.with(wrap_channel) |
                      fields::kControlFirst.with(order[0]) | fields::kControlSecond.with(order[1]) |
                      fields::kControlThird.with(order[2]);
  std::uint32_t shift = 0;
  for (std::size_t dimension = 0; dimension < rings.size(); ++dimension) {
    const Ring& ring = rings[dimension];
    registers.ring[dimension] =
        fields::kRingRadix.with(ring.radix) | fields::kRingPosition.with(ring.position);
    registers.decode[dimension] = fields::kDecodeShift.with(shift) |
                                  fields::kDecodeBits.with(ring.bits()) |
                                  fields::kDecodePlusReach.with(ring.plus_reach);
    shift += ring.bits();
  }
  return registers;
}

std::uint32_t Setup::address(const std::array<std::uint32_t, 3>& coordinates) const {
  std::uint32_t address = 0;
  std::uint32_t shift = 0;
  for (std::size_t dimension = 0; dimension < rings.size(); ++dimension) {
    const std::uint32_t bits = rings[dimension].bits();
    address |= (coordinates[dimension] & ((1U << bits) - 1)) << shift;
    shift += bits;
  }
  return address & regs::header::kDestination.max();
}

}  // namespace apevp::cosim::router
