#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "register_map.h"

namespace apevp {

/// Divides one output among the virtual lanes that want it, by their weights and in words. This is
/// start-time fair queueing, so a lane that has been idle goes next but has saved nothing up.
class LaneShares {
 public:
  /// How far the lane is ahead of its share. The lane that is least so goes first.
  std::uint64_t lead(std::uint32_t lane) const { return std::max(finish_[lane], now_) - now_; }
  void charge(std::uint32_t lane, std::uint32_t words, const std::vector<std::uint32_t>& weights) {
    now_ += lead(lane);
    finish_[lane] = now_ + words * kScale / (lane < weights.size() ? weights[lane] : 1);
  }

 private:
  static constexpr std::uint64_t kScale = 1 << 16;

  std::uint64_t now_ = 0;
  std::array<std::uint64_t, regs::kMaxChannels> finish_{};
};

}  // namespace apevp
