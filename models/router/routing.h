#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "models/base/random.h"

namespace apevp {

struct Route {
  /// As a `port`: the packet has arrived, and the router picks a local port.
  static constexpr std::uint16_t kLocal = 0xFFFF;

  std::uint16_t port;
  std::uint8_t channel;
};

class RoutingFunction {
 public:
  virtual ~RoutingFunction() = default;
  /// `from` is the input port, or kLocal, and the channel on which the packet came.
  virtual Route route(std::uint32_t destination, Route from) const = 0;
};

/// The contents of the router's register block.
struct RouteRegisters {
  std::uint32_t control = 0;
  std::array<std::uint32_t, 3> ring{};
  std::array<std::uint32_t, 3> decode{};
};

/// Dimension-order routing on a torus. Port 2d goes up dimension d, and port 2d + 1 down.
class TorusRouting final : public RoutingFunction {
 public:
  /// With `coin`, that settles ties instead of the registers.
  explicit TorusRouting(const RouteRegisters& registers, Random* coin = nullptr);
  Route route(std::uint32_t destination, Route from) const override;

 private:
  struct Step {
    std::uint8_t dimension, shift;
    std::uint16_t mask, radix, position, plus_reach;
  };

  std::array<Step, 3> steps_{};
  bool wrap_channel_;
  Random* coin_;
};

/// "x+" to "z-".
std::string torus_port_name(std::uint32_t port);

}  // namespace apevp
