#pragma once

#include <array>
#include <vector>

#include "rtl/cosim/router/shape.h"
#include "rtl/cosim/stimulus.h"

namespace apevp::cosim::router {

/// What all episodes of a bench have in common.
struct BenchPlatform {
  Shape shape;
  RouterParams router;
  Time link_word_time;

  Time word_time(std::uint32_t port) const {
    return port < regs::kLinkPorts ? link_word_time : local_word_time(router);
  }
  std::vector<Action> actions() const;
};

/// This node's view of one dimension.
struct Ring {
  std::uint32_t radix = 4;
  std::uint32_t position = 1;
  std::uint32_t plus_reach = 2;

  /// Of a coordinate in an address.
  std::uint32_t bits() const;
};

/// What the steps `configure`, `ring` and `slow` make of an episode.
struct Setup {
  static constexpr std::uint32_t kDefaultRoom = 1024;

  /// Throws Refusal if such a step comes after cycle 0.
  Setup(const BenchPlatform& platform, const Episode& episode);

  RouteRegisters registers(bool enabled) const;
  /// Each coordinate loses the bits that its field has no room for.
  std::uint32_t address(const std::array<std::uint32_t, 3>& coordinates) const;

  RouterParams router;
  std::uint32_t room = kDefaultRoom;
  std::array<std::uint32_t, 3> order{0, 1, 2};
  bool wrap_channel = true;
  std::array<Ring, 3> rings{};
  /// By port.
  std::vector<Time> word_times;
};

/// The choices of the argument `fate`.
enum class Fate : std::uint8_t { kGood, kPoisoned, kBad };

}  // namespace apevp::cosim::router
