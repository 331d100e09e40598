#include "rtl/cosim/router/scoreboard.h"

namespace apevp::cosim::router {

Scoreboard::Scoreboard(Instance& rtl, const Shape& shape, const Pins& pins)
    : rtl_(rtl),
      pins_(pins),
      grants_(rtl, shape, pins),
      words_(rtl, shape, pins),
      output_of_(shape.ports()),
      release_patience_(shape.ports()) {}

void Scoreboard::before_edge() {
  constexpr const char* kWhen = "between two edges, or is not cleared by the reset";
  check_grants_unchanged(kWhen);
  words_.check_unchanged(kWhen);
  if (const PortSet dropped = released_.without(ports_on(pins_.in_release)); !dropped.empty()) {
    mismatch("in_release_o of {} falls before the edge", port_name(*dropped));
  }
  const PortSet done = ports_on(pins_.out_done);
  busy_outputs_ = busy_outputs_.without(done);
  for (const std::uint32_t input : busy_inputs_) {
    if (done.has(output_of_[input])) release_owed_.add(input);
  }
  for (const std::uint32_t input : release_owed_) {
    if (!release_patience_[input].exhausted(true, false)) continue;
    mismatch("it has stalled: {} is not released {} cycles after output {} was done",
             port_name(input), Patience::kCycles, port_name(output_of_[input]));
  }
  grant_owed_ = grants_.sample(busy_inputs_, busy_outputs_);
}

void Scoreboard::after_edge() {
  if (rtl_.was_idle()) {
    constexpr const char* kWhen = "at an edge before which idle_o was high";
    check_grants_unchanged(kWhen);
    words_.check_unchanged(kWhen);
    if (ports_on(pins_.in_release) != released_) mismatch("in_release_o changes {}", kWhen);
  }
  granted_ = ports_on(pins_.in_grant);
  for (const std::uint32_t input : granted_) {
    const Crossing packet = grants_.judge(input, busy_outputs_);
    rtl_.cover("back_to_back", released_.has(input));
    busy_inputs_.add(input);
    busy_outputs_.add(packet.to.port);
    output_of_[input] = packet.to.port;
    release_patience_[input] = {};
    words_.open(packet);
  }
  released_ = {};
}

void Scoreboard::check_beats() { word_owed_ = words_.check_beats(); }

void Scoreboard::check_releases() {
  for (const std::uint32_t input : ports_on(pins_.in_release).without(released_)) {
    if (!busy_inputs_.has(input)) {
      mismatch("it releases {}, which has no packet granted", port_name(input));
    }
    if (!words_.has_read_all(input)) {
      mismatch("it releases {} before it has taken the packet's footer", port_name(input));
    }
    released_.add(input);
    busy_inputs_.remove(input);
    release_owed_.remove(input);
  }
}

void Scoreboard::check_grants_unchanged(const char* when) const {
  const PortSet changed{pins_.in_grant.get() ^ granted_.bits};
  if (!changed.empty()) mismatch("in_grant_o of {} changes {}", port_name(*changed), when);
}

}  // namespace apevp::cosim::router
