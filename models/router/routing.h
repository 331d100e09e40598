#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "models/base/random.h"

namespace apevp {

struct Route {
  /// As a `port`: the packet has arrived, and the router picks a local port.
  static constexpr std::uint16_t kLocal = 0xFFFF;
  /// As a `port`: the relay is to take the packet, and send it on from its memory.
  static constexpr std::uint16_t kRelay = 0xFFFE;

  std::uint16_t port;
  std::uint8_t channel;
};

/// A route that an adaptive router may take instead of the usual one.
struct Alternative {
  static constexpr std::uint16_t kMinimal = 100;

  Route route;
  /// The hops that are left this way, in percent of those of the usual route.
  std::uint16_t stretch = kMinimal;
};

/// The routes of one router. Channels count from 0 within a virtual lane.
class RoutingFunction {
 public:
  virtual ~RoutingFunction() = default;
  /// `from` is the input port, or kLocal, and the channel on which the packet came. It answers for
  /// any `from`, and with kLocal for a destination that does not exist. This route stays open to a
  /// packet for as long as it waits, so it is the escape from any alternatives.
  virtual Route route(std::uint32_t destination, Route from) const = 0;

  /// Whether there are ever any alternatives.
  virtual bool adaptive() const { return false; }
  /// Appends them. The router takes the route whose backlog, times its stretch, is least.
  virtual void alternatives(std::uint32_t /*destination*/, Route /*from*/,
                            std::vector<Alternative>& /*all*/) const {}
  /// Whether a packet that came by link port `from` may wait for link port `to` with no other way
  /// out, whatever its destination. Over the whole network these turns include all that `route`
  /// takes and, unless deadlock avoidance is off, form no cycle. Detours keep to them.
  virtual bool may_follow(Route /*from*/, Route /*to*/) const { return true; }
  /// For a packet that goes from relay to relay over the one cable at `port`.
  virtual Route route_news(std::uint32_t /*port*/, Route /*from*/) const {
    return {Route::kLocal, 0};
  }
};

/// The contents of the router's register block.
struct RouteRegisters {
  std::uint32_t control = 0;
  std::array<std::uint32_t, 3> ring{};
  std::array<std::uint32_t, 3> decode{};
};

/// Dimension-order routing on a torus or a mesh. Port 2d goes up dimension d, and port 2d + 1 down.
/// The alternatives are all the minimal routes, on the channel after those of dimension order.
class TorusRouting final : public RoutingFunction {
 public:
  /// With `coin`, that settles ties instead of the registers.
  explicit TorusRouting(const RouteRegisters& registers, Random* coin = nullptr);
  Route route(std::uint32_t destination, Route from) const override;
  bool adaptive() const override { return adaptive_; }
  void alternatives(std::uint32_t destination, Route from,
                    std::vector<Alternative>& all) const override;
  bool may_follow(Route from, Route to) const override;

 private:
  struct Step {
    std::uint8_t dimension, shift;
    std::uint16_t mask, radix, position, plus_reach;
  };

  std::array<Step, 3> steps_{};
  bool wrap_channel_, mesh_, adaptive_;
  /// Dimension order uses the channels below this.
  std::uint8_t ordered_channels_;
  Random* coin_;
};

/// "x+" to "z-".
std::string torus_port_name(std::uint32_t port);

}  // namespace apevp
