#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "platforms/validation/comparison.h"

namespace apevp {
namespace {

constexpr const char* kLine = "{:<11} {:<27} {:>9} {:>9} {:<5} {:>7}  {:<10} {}\n";

std::string spell_figure(double value, const std::string& unit) {
  const int decimals = value < 1 ? 3 : unit != "ns" ? 2 : value < 200 ? 1 : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

std::string spell_error(double error) {
  const double percent = std::round(1000 * error) / 10;
  return percent == 0 ? "0.0%" : fmt::format("{:+.1f}%", percent);
}

std::string line_of(const Comparison& comparison, std::size_t source) {
  const PublishedFigure& figure = *comparison.figure;
  const std::optional<double> error = comparison.error();
  return fmt::format(
      kLine, figure.preset, figure.metric + (figure.path == "gpu-gpu" ? ", GPU to GPU" : ""),
      spell_figure(figure.value, figure.unit),
      comparison.simulated ? spell_figure(*comparison.simulated, figure.unit) : "failed",
      figure.unit, error ? spell_error(*error) : "-", figure.fitted ? "fitted" : "prediction",
      fmt::format("[{}]{}", source, figure.confirmed ? "" : " unconfirmed"));
}

std::string totals(const std::vector<Comparison>& comparisons) {
  std::size_t fitted = 0;
  std::size_t close = 0;
  std::size_t unconfirmed = 0;
  for (const Comparison& comparison : comparisons) {
    const PublishedFigure& figure = *comparison.figure;
    fitted += figure.fitted ? 1 : 0;
    unconfirmed += figure.confirmed ? 0 : 1;
    close += !figure.fitted && std::abs(comparison.error().value_or(1)) <= 0.1 ? 1 : 0;
  }
  return fmt::format(
      "figures: {}; fitted: {}; predictions: {}, of which within 10%: {}; unconfirmed: {}\n",
      comparisons.size(), fitted, comparisons.size() - fitted, close, unconfirmed);
}

}  // namespace

std::string accuracy_table(const std::vector<Comparison>& comparisons, bool with_commands) {
  std::string text = fmt::format(kLine, "preset", "figure", "published", "simulated", "unit",
                                 "error", "kind", "source");
  std::vector<std::string> sources;
  for (const Comparison& comparison : comparisons) {
    const PublishedFigure& figure = *comparison.figure;
    auto source = std::find(sources.begin(), sources.end(), figure.source);
    if (source == sources.end()) source = sources.insert(source, figure.source);
    text += line_of(comparison, source - sources.begin() + 1);
    if (!with_commands) continue;
    text += fmt::format("  command: {}\n  reading: {}\n", command_of(figure.measurement.probe),
                        reading_of(figure.measurement));
    if (figure.fitted) text += fmt::format("  fitted:  {}\n", figure.fitted_key);
  }
  text += '\n';
  for (std::size_t index = 0; index < sources.size(); ++index) {
    text += fmt::format("[{}] {}\n", index + 1, sources[index]);
  }
  return text +
         "\nfitted: a parameter was set from the figure, so agreement proves nothing\n"
         "unconfirmed: the figure has not been checked against its source\n" +
         totals(comparisons);
}

}  // namespace apevp
