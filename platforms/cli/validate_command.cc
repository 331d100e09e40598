#include <fmt/core.h>

#include <algorithm>

#include "platforms/cli/command.h"
#include "platforms/cli/progress.h"
#include "platforms/config/text.h"
#include "platforms/tools/interrupt.h"
#include "platforms/validation/comparison.h"

namespace apevp::cli {
namespace {

std::vector<std::string> presets_with_figures() {
  std::vector<std::string> names;
  for (const PublishedFigure& figure : published_figures()) {
    if (names.empty() || names.back() != figure.preset) names.push_back(figure.preset);
  }
  return names;
}

std::vector<const PublishedFigure*> chosen_figures(const std::vector<std::string>& operands) {
  std::vector<std::string> chosen;
  chosen.reserve(operands.size());
  for (const std::string& name : operands) chosen.push_back(choose(name, presets_with_figures()));
  std::vector<const PublishedFigure*> figures;
  for (const PublishedFigure& figure : published_figures()) {
    if (chosen.empty() || std::count(chosen.begin(), chosen.end(), figure.preset) != 0) {
      figures.push_back(&figure);
    }
  }
  return figures;
}

Result validate(const Arguments& arguments, bool /*quiet*/) {
  const std::vector<const PublishedFigure*> figures = chosen_figures(arguments.operands());
  Progress progress;
  interrupt::catch_signals();
  const std::vector<Comparison> comparisons =
      compare(figures, std::filesystem::read_symlink("/proc/self/exe"), [&progress](double done) {
        progress.show(done, "simulating");
        return !interrupt::requested();
      });

  Result result;
  for (const Comparison& comparison : comparisons) {
    result.rows.push_back(row_of(comparison));
    if (comparison.simulated) continue;
    result.outcome.status = RunStatus::kFailed;
    result.outcome.diagnosis += (result.outcome.diagnosis.empty() ? "" : "\n") + comparison.failure;
  }
  result.report = accuracy_table(comparisons, arguments.given("commands"));
  return result;
}

}  // namespace

Command validate_command() {
  Command command;
  command.name = "validate";
  command.operands = "[PRESET...]";
  command.least_operands = 0;
  command.most_operands = SIZE_MAX;
  command.summary = "Simulate the published figures afresh, and show the errors";
  command.details =
      "Each figure is marked as fitted or as a prediction, and as unconfirmed if it has\n"
      "not been checked against its source. A miss is shown, and is no failure.\n"
      "PRESET narrows it to some of:\n  " +
      config::one_of(presets_with_figures()) + "\n";
  command.options = {{"commands", "", "Show the command behind each figure"}};
  command.run_without_platform = validate;
  command.reports_time = false;
  return command;
}

}  // namespace apevp::cli
