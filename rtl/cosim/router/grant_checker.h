#pragma once

#include <optional>
#include <vector>

#include "rtl/cosim/adapter.h"
#include "rtl/cosim/router/pins.h"

namespace apevp::cosim::router {

/// A packet that has been granted, and the route that the model gives it.
struct Crossing {
  Route from;
  Route to;
  Word header;
  std::uint32_t words;
};

/// "the packet for address 0x12 from x+ channel 0".
std::string packet_name(const Crossing& packet);

/// Judges which packets are granted, and when. It allows any order that starves nothing.
class GrantChecker {
 public:
  GrantChecker(Instance& rtl, const Shape& shape, const Pins& pins);

  /// Notes which packets the coming edge may grant. Returns whether there is any.
  bool sample(PortSet busy_inputs, PortSet busy_outputs);
  /// As last sampled: the free outputs for which a packet lacks nothing but room.
  PortSet starved() const { return starved_; }
  /// Judges a grant of that edge. `taken_outputs` includes those of its earlier grants.
  Crossing judge(std::uint32_t input, PortSet taken_outputs);
  /// By the registers as last sampled. Empty while the routes are not enabled.
  std::optional<Route> route(std::uint32_t destination, Route from) const;

 private:
  enum class Obstacle : std::uint8_t {
    kNone,
    kNoOffer,
    kRoutesOff,
    kTail,
    kRouteCycles,
    kOutputBusy,
    kRoom
  };
  struct Front {
    /// Valid while `routed`, for as long as the header and the registers stay the same.
    Crossing packet{};
    bool routed = false;
    Obstacle obstacle = Obstacle::kNoOffer;
    /// Grants in a row to the other channels of its input, at each of which it could have gone.
    std::uint32_t passed = 0;
  };
  struct Input {
    /// The outputs for which it has a packet that may go.
    PortSet wanted;
    Patience patience;
  };

  void sample_registers();
  Obstacle find_obstacle(Route from, PortSet busy_outputs);
  std::string explain(Obstacle obstacle, const Crossing& packet) const;
  void check_channel_turns(Route from);
  void check_input_turns(const Crossing& winner);
  void cover_wait(Obstacle obstacle);
  void cover_grant(const Crossing& packet);

  Instance& rtl_;
  const Shape& shape_;
  const Pins& pins_;
  RouteRegisters registers_;
  std::optional<TorusRouting> routing_;
  std::vector<Front> fronts_;
  std::vector<Input> inputs_;
  PortSet busy_inputs_;
  PortSet starved_;
  /// By output and input: grants in a row that went to another input against the arbitration.
  std::vector<std::uint32_t> passed_;
};

}  // namespace apevp::cosim::router
