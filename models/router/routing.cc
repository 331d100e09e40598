#include "models/router/routing.h"

#include <algorithm>

#include "register_map.h"

namespace apevp {

namespace fields = regs::router;

TorusRouting::TorusRouting(const RouteRegisters& registers, Random* coin)
    : wrap_channel_(fields::kControlWrapChannel.get(registers.control) != 0), coin_(coin) {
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
    if (from.port / 2U == step.dimension) return {port, from.channel};
    return {port, static_cast<std::uint8_t>(wrap_channel_ && plus == behind ? 1 : 0)};
  }
  return {Route::kLocal, 0};
}

std::string torus_port_name(std::uint32_t port) {
  return {static_cast<char>('x' + port / 2), port % 2 == 0 ? '+' : '-'};
}

}  // namespace apevp
