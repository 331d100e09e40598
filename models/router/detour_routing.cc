#include "models/router/detour_routing.h"

#include <algorithm>

namespace apevp {
namespace {

constexpr Route kToRelay{Route::kRelay, 0};

}  // namespace

void DetourRouting::set_usual(const RoutingFunction& usual, const RouteRegisters& registers) {
  const RouteRegisters own = topology_.registers(router_);
  usual_ = &usual;
  bends_ = registers.control == own.control && registers.ring == own.ring &&
           registers.decode == own.decode;
}

Route DetourRouting::route(std::uint32_t destination, Route from) const {
  const Route usual = usual_->route(destination, from);
  if (!bends_ || usual.port == Route::kLocal) return usual;
  if (!damage_) return turn(from, usual.port, usual);
  const std::optional<std::uint32_t> node = topology_.node_at(destination);
  if (!node || !damage_->connects(router_, *node)) return kToRelay;
  // Not the port of `usual`, which may come from a coin, or go on with a non-minimal route.
  const std::optional<std::uint32_t> detour = damage_->detour(router_, *node);
  const std::uint32_t port = detour ? *detour : topology_.next_port(router_, *node);
  return turn(from, static_cast<std::uint16_t>(port), usual);
}

Route DetourRouting::turn(Route from, std::uint16_t port, Route usual) const {
  const bool injected = from.port == Route::kLocal;
  if (port == usual.port && (injected || usual_->may_follow(from, usual))) return usual;
  for (std::uint32_t channel = 0; channel < topology_.channels(); ++channel) {
    const Route to{port, static_cast<std::uint8_t>(channel)};
    if (injected || usual_->may_follow(from, to)) return to;
  }
  return kToRelay;
}

// Minimal steps between routers whose routes are whole bring a packet nearer, so it cannot circle.
void DetourRouting::alternatives(std::uint32_t destination, Route from,
                                 std::vector<Alternative>& all) const {
  if (!bends_ || !damage_) return usual_->alternatives(destination, from, all);
  const std::uint32_t node = topology_.node_at(destination).value();
  if (damage_->detour(router_, node)) return;
  const auto given = static_cast<std::ptrdiff_t>(all.size());
  usual_->alternatives(destination, from, all);
  const auto unsafe = [&](const Alternative& other) {
    const std::optional<End> far = topology_.far_end({router_, other.route.port});
    return other.stretch != Alternative::kMinimal || !far || damage_->is_broken(*far) ||
           damage_->detour(far->router, node);
  };
  all.erase(std::remove_if(all.begin() + given, all.end(), unsafe), all.end());
}

// News for a link that has gone down meanwhile comes back, and the relay drops it.
Route DetourRouting::route_news(std::uint32_t port, Route from) const {
  if (from.port != Route::kLocal || port >= up_.size() || !up_[port]) return kToRelay;
  return {static_cast<std::uint16_t>(port), 0};
}

}  // namespace apevp
