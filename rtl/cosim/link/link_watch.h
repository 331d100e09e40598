#pragma once

#include <array>
#include <cstdint>

#include "models/link/link_block.h"
#include "models/link/link_context.h"
#include "rtl/cosim/adapter.h"
#include "rtl/cosim/link/link_pins.h"

namespace apevp::cosim {

/// How much earlier or later than the pins show it the inside of a link may see something.
inline constexpr std::uint64_t kPipeline = 32;

/// What the parts of a link's scoreboard share.
struct LinkWatch {
  /// How often an event must have been counted, and may have been.
  struct Tally {
    std::uint64_t least = 0;
    std::uint64_t most = 0;

    void add(bool certain = true) {
      least += certain ? 1 : 0;
      ++most;
    }
  };

  Instance& rtl;
  const LinkPins& pins;
  const LinkSettings& settings;
  std::uint64_t cycle = 0;
  std::array<Tally, kLinkEvents> events{};
};

/// The count, from `least` to `most`, that a field shows the low bits of. Empty if there is none.
inline std::optional<std::uint64_t> unwrap(const Word& word, Field field, std::uint64_t least,
                                           std::uint64_t most) {
  const std::uint64_t count = least + ((word.get(field) - least) & field.max());
  return count <= most ? std::optional(count) : std::nullopt;
}

}  // namespace apevp::cosim
