// Published figures beside fresh simulations.
#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>

#include "platforms/validation/published.h"

namespace apevp {

struct Comparison {
  const PublishedFigure* figure;
  /// Empty if a simulation gave no figure. `failure` then says why.
  std::optional<double> simulated{};
  std::string failure{};

  /// As a share of the published value.
  std::optional<double> error() const;
};

/// Gets the share of the work that is done. False stops it.
using Proceed = std::function<bool(double done)>;

/// Runs `program` once for each distinct probe, since SystemC elaborates once per process.
/// After a stop, only the figures that were finished are returned. Throws InputError.
std::vector<Comparison> compare(const std::vector<const PublishedFigure*>& figures,
                                const std::filesystem::path& program, const Proceed& proceed);

/// As a shell takes it.
std::string command_of(const Probe& probe);
/// How the figure follows from the result of that command, such as "latency_ns".
std::string reading_of(const Measurement& measurement);

nlohmann::ordered_json row_of(const Comparison& comparison);
/// For a terminal: a line per figure, the sources, and the totals.
std::string accuracy_table(const std::vector<Comparison>& comparisons, bool with_commands);

}  // namespace apevp
