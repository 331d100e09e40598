#include "platforms/cli/command.h"

#include <algorithm>

#include "models/base/log.h"
#include "platforms/cli/recordings.h"
#include "platforms/cli/rtl_options.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp::cli {
namespace {

template <class Names>
std::size_t index_among(const std::string& text, const Names& names) {
  const std::string name = choose(text, {names.begin(), names.end()});
  return static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
}

void set_log_level(const std::string& item) {
  const std::size_t equals = item.find('=');
  const auto level = static_cast<Level>(index_among(item.substr(equals + 1), kLevelNames));
  for (std::size_t component = 0; component < kComponentNames.size(); ++component) {
    const bool is_registers = static_cast<Component>(component) == Component::kRegisters;
    if (equals == std::string::npos && is_registers && level != Level::kTrace) continue;  // a flood
    if (equals == std::string::npos ||
        component == index_among(item.substr(0, equals), kComponentNames)) {
      Logger::set_level(static_cast<Component>(component), level);
    }
  }
}

}  // namespace

std::vector<Option> simulation_options() {
  std::vector<Option> options{
      {"seed", "N", "Seed of every random stream", "1"},
      {"time-limit", "TIME", "Stop at this simulated time, such as 10ms"},
      {"log", "LEVELS",
       fmt::format("A level for everything, or a list such as link=debug,ni=info. Levels: {}. "
                   "Components: {}",
                   config::one_of({kLevelNames.begin(), kLevelNames.end()}),
                   config::one_of({kComponentNames.begin(), kComponentNames.end()})),
       "warn"}};
  for (const Option& option : recording_options()) options.push_back(option);
  for (const Option& option : rtl_options()) options.push_back(option);
  return options;
}

RunOptions read_simulation_options(const Arguments& arguments) {
  RunOptions options;
  options.seed = arguments.parse("seed", parse_count);
  if (arguments.given("time-limit")) {
    options.time_limit = std::min(arguments.parse("time-limit", parse_time), kEndOfTime);
  }
  if (arguments.given("misuse")) {
    options.misuse = arguments.parse("misuse", [](const std::string& text) {
      return static_cast<MisusePolicy>(index_among(text, kMisusePolicyNames));
    });
  }
  read_log_levels(arguments);
  return options;
}

void read_log_levels(const Arguments& arguments) {
  arguments.parse("log", [&](const std::string&) {
    for (const std::string& list : arguments.all("log")) {
      for (const std::string& item : config::split(list, ',')) set_log_level(item);
    }
  });
}

std::optional<OutputFile> open_output(const Arguments& arguments, const std::string& option) {
  if (!arguments.given(option)) return std::nullopt;
  const OutputFile file(option, arguments.text(option));
  std::vector<std::string> inputs = arguments.operands();
  if (arguments.given("stimulus")) inputs.push_back(arguments.text("stimulus"));
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (!file.replaces(input) || !std::filesystem::exists(input, ignored)) continue;
    throw InputError(fmt::format("--{}: {} is an input of this command", option,
                                 config::printable(arguments.text(option))));
  }
  for (const std::string other :
       {"json", "csv", "trace", "pcap", "waves", "vectors", "save-stimulus"}) {
    if (other == option || !arguments.given(other)) continue;
    const std::string name = arguments.text(other);
    if (file.is_standard_output() ? OutputFile(other, name).is_standard_output()
                                  : file.replaces(name)) {
      throw InputError(fmt::format("--{} and --{} name the same place", option, other));
    }
  }
  return file;
}

std::filesystem::path data_folder() { return install_prefix() / "share" / "apevp"; }

std::filesystem::path install_prefix() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

}  // namespace apevp::cli
