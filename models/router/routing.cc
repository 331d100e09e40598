#include "models/router/routing.h"

#include <algorithm>

#include "register_map.h"

namespace apevp {

namespace fields = regs::router;

TorusRouting::TorusRouting(const RouteRegisters& registers, Random* coin)
    : wrap_channel_(fields::kControlWrapChannel.get(registers.control) != 0),
      mesh_(fields::kControlMesh.get(registers.control) != 0),
      adaptive_(fields::kControlAdaptive.get(registers.control) != 0),
      ordered_channels_(wrap_channel_ && !mesh_ ? 2 : 1),
      coin_(mesh_ ? nullptr : coin) {
  const std::array order{fields::kControlFirst, fields::kControlSecond, fields::kControlThird};
  for (std::size_t index = 0; index < order.size(); ++index) {
    const std::uint32_t dimension = std::min(order[index].get(registers.control), 2U);
    const std::uint32_t ring = registers.ring[dimension];
    const std::uint32_t decode = registers.decode[dimension];
    Step& step = steps_[index];
    step.dimension = dimension;
    step.shift = fields::kDecodeShift.get(decode);
    step.mask = (1U << fields::kDecodeBits.get(decode)) - 1;
    step.radix = fields::kRingRadix.get(ring);
    step.position = fields::kRingPosition.get(ring);
    step.plus_reach = fields::kDecodePlusReach.get(decode);
  }
}

Route TorusRouting::route(std::uint32_t destination, Route from) const {
  for (const Step& step : steps_) {
    const std::uint32_t target = destination >> step.shift & step.mask;
    if (target == step.position) continue;
    if (target >= step.radix) break;  // outside the lattice: the local port will drop it
    const bool behind = target < step.position;
    const std::uint32_t ahead = target + (behind ? step.radix : 0) - step.position;
    const bool tossed = coin_ != nullptr && 2 * ahead == step.radix;
    const bool plus = tossed ? coin_->next() % 2 == 0 : ahead <= step.plus_reach;
    const auto port = static_cast<std::uint16_t>(2 * step.dimension + (plus ? 0 : 1));
    // The channel is chosen on entering a dimension and kept to its end.
    if (from.port / 2U == step.dimension && (!adaptive_ || from.channel < ordered_channels_)) {
      return {port, from.channel};
    }
    return {port, static_cast<std::uint8_t>(wrap_channel_ && plus == behind ? 1 : 0)};
  }
  return {Route::kLocal, 0};
}

void TorusRouting::alternatives(std::uint32_t destination, Route /*from*/,
                                std::vector<Alternative>& all) const {
  if (!adaptive_) return;
  const std::uint8_t channel = wrap_channel_ ? ordered_channels_ : 0;
  for (const Step& step : steps_) {
    if ((destination >> step.shift & step.mask) >= step.radix) return;
  }
  for (const Step& step : steps_) {
    const std::uint32_t target = destination >> step.shift & step.mask;
    if (target == step.position) continue;
    const bool behind = target < step.position;
    const std::uint32_t ahead = target + (behind ? step.radix : 0) - step.position;
    const auto plus = static_cast<std::uint16_t>(2 * step.dimension);
    const auto minus = static_cast<std::uint16_t>(plus + 1);
    if (mesh_ ? !behind : 2 * ahead <= step.radix) all.push_back({{plus, channel}});
    if (mesh_ ? behind : 2 * ahead >= step.radix) all.push_back({{minus, channel}});
  }
}

bool TorusRouting::may_follow(Route from, Route to) const {
  if (to.channel >= ordered_channels_) return false;
  // Nothing has to wait for the adaptive channel, so no cycle passes through it.
  if (from.channel >= ordered_channels_ || (adaptive_ && !wrap_channel_)) return true;
  const auto step_of = [this](Route route) {
    return std::find_if(steps_.begin(), steps_.end(),
                        [route](const Step& step) { return step.dimension == route.port / 2; });
  };
  const auto step = step_of(to);
  if (step == steps_.end()) return false;
  if (step != step_of(from)) return step > step_of(from);
  if (to.port == from.port) return false;
  if (ordered_channels_ == 1) return true;
  if (from.channel != to.channel) return from.channel < to.channel;
  // Each channel's ring is cut where no minimal route on it goes straight on: channel 0 before the
  // wrap-around link, and channel 1 on the far side from it.
  const int last = step->radix - 1;
  const int along = to.port % 2 == 0 ? step->position : last - step->position;
  return along != (to.channel == 0 ? last : step->radix / 2);
}

std::string torus_port_name(std::uint32_t port) {
  return {static_cast<char>('x' + port / 2), port % 2 == 0 ? '+' : '-'};
}

}  // namespace apevp
