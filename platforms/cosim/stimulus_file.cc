#include "platforms/cosim/stimulus_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "platforms/config/nearest.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp {
namespace {

using config::quote;
using cosim::Action;

constexpr std::uint64_t kLastCycle = 100'000'000;
constexpr std::size_t kMostEpisodes = 1000;

template <class Named>
const Named& find_named(const std::vector<Named>& all, const std::string& name, const char* kind) {
  std::vector<std::string> names;
  for (const Named& each : all) {
    if (config::loose_form(each.name) == config::loose_form(name)) return each;
    names.push_back(each.name);
  }
  const std::string hint = names.empty() ? "" : "; did you mean " + nearest_name(name, names) + '?';
  throw InputError(fmt::format("unknown {} {}{}", kind, quote(name), hint));
}

std::uint64_t parse_value(const Action::Argument& argument, const std::string& text) {
  const auto& choices = argument.choices;
  if (!choices.empty()) {
    const auto choice = std::find(choices.begin(), choices.end(), config::lowercase(text));
    if (choice != choices.end()) return static_cast<std::uint64_t>(choice - choices.begin());
    throw InputError(fmt::format("{} is not {}", quote(text), config::one_of(choices)));
  }
  const std::uint64_t value = parse_size(text);
  if (value >= argument.least && value <= argument.most) return value;
  throw InputError(fmt::format("{} is not from {} to {}", value, argument.least, argument.most));
}

void parse_argument(const Action& action, const std::string& word, cosim::Step& step) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos) throw InputError(quote(word) + " is not NAME=VALUE");
  const auto& argument = find_named(action.arguments, word.substr(0, equals), "argument");
  if (step.arguments.count(argument.name) != 0) throw InputError(argument.name + " is repeated");
  try {
    step.arguments[argument.name] = parse_value(argument, word.substr(equals + 1));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", argument.name, error.what()));
  }
}

void parse_line(const std::string& line, const std::vector<Action>& actions,
                const std::vector<std::string>& inexact, cosim::Stimulus& stimulus) {
  std::istringstream words(config::replace_all(line.substr(0, line.find('#')), "\u00A0", " "));
  std::string first;
  std::string name;
  if (!(words >> first)) return;
  if (!(words >> name) && config::lowercase(first) != "drain") {
    throw InputError("expected CYCLE ACTION NAME=VALUE..., or drain");
  }
  if (!name.empty()) {
    cosim::Episode& episode = stimulus.back();
    const Action& action = find_named(actions, name, "action");
    if (std::count(inexact.begin(), inexact.end(), action.name) != 0) {
      throw InputError(action.name +
                       " does not go with --cycle-exact, as the model cannot match it");
    }
    cosim::Step step{parse_count(first), action.name};
    if (step.cycle > kLastCycle) throw InputError(fmt::format("the last cycle is {}", kLastCycle));
    if (!episode.steps.empty() && step.cycle < episode.steps.back().cycle) {
      throw InputError(
          fmt::format("cycle {} comes after cycle {}", step.cycle, episode.steps.back().cycle));
    }
    for (std::string word; words >> word;) parse_argument(action, word, step);
    if (action.name != "reset") return episode.steps.push_back(std::move(step));
    episode.cut = step.cycle;
  }
  if (stimulus.size() > kMostEpisodes) {
    throw InputError(fmt::format("there are more than {} resets", kMostEpisodes));
  }
  stimulus.emplace_back();
}

}  // namespace

cosim::Stimulus parse_stimulus(const std::string& text, const std::string& name,
                               const std::vector<Action>& actions,
                               const std::vector<std::string>& inexact) {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  std::vector<Action> with_reset = actions;
  with_reset.push_back({"reset", {}});
  cosim::Stimulus stimulus(1);
  std::istringstream lines(
      text.substr(text.rfind(kByteOrderMark, 0) == 0 ? kByteOrderMark.size() : 0));
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    try {
      parse_line(line, with_reset, inexact, stimulus);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", config::printable(name), number, error.what()));
    }
  }
  if (stimulus.back().steps.empty()) stimulus.pop_back();
  if (stimulus.empty()) throw InputError(config::printable(name) + ": the file has no step");
  return stimulus;
}

std::string spell_stimulus(const cosim::Stimulus& stimulus, const std::vector<Action>& actions) {
  std::string text;
  for (const cosim::Episode& episode : stimulus) {
    for (const cosim::Step& step : episode.steps) {
      text += fmt::format("{} {}", step.cycle, step.action);
      for (const auto& argument : find_named(actions, step.action, "action").arguments) {
        const auto given = step.arguments.find(argument.name);
        if (given == step.arguments.end()) continue;
        text += fmt::format(" {}={}", argument.name,
                            argument.choices.empty() ? std::to_string(given->second)
                                                     : argument.choices.at(given->second));
      }
      text += '\n';
    }
    text += episode.cut ? fmt::format("{} reset\n", *episode.cut) : "drain\n";
  }
  return text;
}

}  // namespace apevp
