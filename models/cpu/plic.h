#pragma once

#include <array>
#include <bitset>

#include "models/bus/device_socket.h"

namespace apevp::rv32 {

/// A platform-level interrupt controller with one context.
class Plic {
 public:
  /// Source 0 does not exist.
  static constexpr std::uint32_t kSources = 128;

  explicit Plic(std::function<void(bool)> set_output) : set_output_(std::move(set_output)) {}

  void set_level(std::uint32_t source, bool high);
  /// A message. One that comes while the source is being served is kept until it is completed.
  void pulse(std::uint32_t source);
  bool access(std::uint64_t offset, const BusAccess& access);

 private:
  using Sources = std::bitset<kSources>;

  std::uint32_t read(std::uint64_t offset) const;
  void write(std::uint64_t offset, std::uint32_t value);
  Sources pending() const { return (levels_ | pulses_) & ~claimed_; }
  /// The pending, enabled source of the highest priority above 0, or 0.
  std::uint32_t most_urgent() const;
  /// The threshold masks only the output, so that software can poll by claiming.
  void update();

  std::function<void(bool)> set_output_;
  std::array<std::uint8_t, kSources> priorities_{};
  std::uint32_t threshold_ = 0;
  Sources enabled_, levels_, pulses_, claimed_;
};

}  // namespace apevp::rv32
