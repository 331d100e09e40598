#pragma once

#include <bitset>

#include "models/router/damage.h"

namespace apevp {

/// A router's usual routes, bent round the cables that it knows to be broken.
///
/// A packet only ever waits for a turn that the usual routes' `may_follow` allows, or for the
/// relay, which always has room. So no deadlock can form, even while routers disagree on the
/// faults.
class DetourRouting final : public RoutingFunction {
 public:
  DetourRouting(const Topology& topology, std::uint32_t router)
      : topology_(topology), router_(router) {}

  /// The routes that `registers` have selected. Only the topology's own can be bent.
  void set_usual(const RoutingFunction& usual, const RouteRegisters& registers);
  /// Null while no cable is broken.
  void set_damage(std::shared_ptr<const Damage> damage) { damage_ = std::move(damage); }
  const std::shared_ptr<const Damage>& damage() const { return damage_; }
  void set_up(std::uint32_t port, bool up) { up_[port] = up; }
  bool is_up(std::uint32_t port) const { return up_[port]; }

  Route route(std::uint32_t destination, Route from) const override;
  bool adaptive() const override { return usual_->adaptive(); }
  void alternatives(std::uint32_t destination, Route from,
                    std::vector<Alternative>& all) const override;
  Route route_news(std::uint32_t port, Route from) const override;

 private:
  Route turn(Route from, std::uint16_t port, Route usual) const;

  const Topology& topology_;
  std::uint32_t router_;
  bool bends_ = false;
  const RoutingFunction* usual_ = nullptr;
  std::shared_ptr<const Damage> damage_;
  std::bitset<256> up_;
};

}  // namespace apevp
