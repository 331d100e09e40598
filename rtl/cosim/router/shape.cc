#include "rtl/cosim/router/shape.h"

#include <algorithm>

#include "rtl/cosim/errors.h"

namespace apevp::cosim::router {
namespace {

constexpr std::uint32_t kMostBeatWords = 8;

}  // namespace

Shape Shape::of(const RouterParams& params, std::uint32_t link_ports, const LinkParams& link) {
  if (link_ports != regs::kLinkPorts) {
    throw Refusal(
        fmt::format("the router's RTL has {} link ports, not {}", regs::kLinkPorts, link_ports));
  }
  if (params.route_cycles > kOldestAge) {
    throw Refusal(fmt::format("router.route_cycles: the router's RTL counts up to {}, not {}",
                              kOldestAge, params.route_cycles));
  }
  if (params.ties != Ties::kProgrammed) {
    throw Refusal("router.ties: the router's RTL has no random ties");
  }
  if (params.arbitration == Arbitration::kOldestFirst) {
    throw Refusal("router.arbitration: the router's RTL has no oldest-first arbiter");
  }
  if (params.injection != Injection::kWhole || params.injection_cycles != 0) {
    throw Refusal(
        "router.injection: the router's RTL takes whole packets, with no injection_cycles");
  }
  const Time link_word = link.word_clock().period;
  const Time local_word = local_word_time(params);
  const std::uint64_t beat_words =
      divide_up(Clock::of(params.clock).period, std::min(link_word, local_word));
  if (beat_words > kMostBeatWords) {
    throw Refusal(fmt::format(
        "{}: a port moves {} words in a cycle of router.clock, and the router's RTL at most {}",
        local_word <= link_word ? "router.local_width" : "link.lanes and link.lane_rate",
        beat_words, kMostBeatWords));
  }
  return {params.local_ports, link.channels, static_cast<std::uint32_t>(beat_words)};
}

Design Shape::design() const {
  return {"router",
          {{"LocalPorts", local_ports, "router.local_ports"},
           {"Channels", channels, "link.channels"},
           {"BeatWords", beat_words, "router.clock, router.local_width and link rate"}}};
}

Time local_word_time(const RouterParams& params) {
  return Clock::of(params.clock).cycles(kWordBytes) / params.local_width;
}

std::string port_name(std::uint32_t port) {
  return port < regs::kLinkPorts ? torus_port_name(port)
                                 : fmt::format("local{}", port - regs::kLinkPorts);
}

std::string buffer_name(Route at) {
  return fmt::format("{} channel {}", port_name(at.port), at.channel);
}

}  // namespace apevp::cosim::router
