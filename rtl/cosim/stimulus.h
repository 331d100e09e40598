// What a bench does, as data. Random stimulus and a user's file both become this.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace apevp::cosim {

/// A kind of step that a bench understands.
struct Action {
  struct Argument {
    std::string name;
    std::uint64_t fallback;
    std::uint64_t least;
    std::uint64_t most;
    /// If any, these name the values from 0, and numbers are not taken.
    std::vector<std::string> choices{};
  };
  std::string name;
  std::vector<Argument> arguments;
};

struct Step {
  /// Of the block's clock, from the start of the episode.
  std::uint64_t cycle;
  std::string action;
  /// Those left out take their fallback before a bench sees the step.
  std::map<std::string, std::uint64_t> arguments{};

  std::uint32_t operator[](const char* name) const {
    return static_cast<std::uint32_t>(arguments.at(name));
  }
};

/// From one reset to the next. The steps are in the order of their cycles.
struct Episode {
  std::vector<Step> steps;
  /// The cycle in which the next reset strikes, whatever is under way. Without it, all work ends
  /// first.
  std::optional<std::uint64_t> cut{};
};

using Stimulus = std::vector<Episode>;

}  // namespace apevp::cosim
