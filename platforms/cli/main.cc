#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <systemc>

#include "platforms/cli/command.h"
#include "platforms/cli/output_file.h"
#include "platforms/cli/recordings.h"
#include "platforms/cli/standard_output.h"
#include "platforms/config/describe.h"
#include "platforms/config/loader.h"
#include "platforms/config/text.h"

namespace apevp::cli {
namespace {

using Words = std::vector<std::string>;

constexpr int kBadInput = 2;

std::vector<Command> all_commands() {
  std::vector<Command> commands{run_command(), bench_command(), traffic_command(), check_command(),
                                verify_command()};
  for (Command& command : commands) {
    command.options.insert(
        command.options.end(),
        {{"set", "KEY=VALUE", "Override a platform key; 'apevp help keys' lists them"},
         {"json", "FILE", "Write the results as JSON; - is standard output"},
         {"csv", "FILE", "Write the result rows as CSV; - is standard output"},
         {"help", "", "Show this text"}});
  }
  return commands;
}

std::string usage_of(const Command& command) {
  return fmt::format("apevp {} [OPTIONS] {}", command.name, command.operands);
}

std::string platform_help() {
  return fmt::format("PLATFORM is a YAML file or a preset:\n  {}\n",
                     config::one_of(preset_names()));
}

std::string general_help() {
  std::string text =
      "usage: apevp COMMAND ...\n\n"
      "A virtual prototype of an APEnet-style RDMA NIC and its 3D torus.\n\n";
  for (const Command& command : all_commands()) {
    text += fmt::format("  {:<8} {}\n", command.name, command.summary);
  }
  return text +
         "  cc       Build a C program of your own against libape\n"
         "  rtl      With 'rtl export DIR', copy out the reference RTL\n"
         "  sw       With 'sw export DIR', copy out the driver, libape and the firmware\n"
         "  export   Write the Wireshark dissector, or the register map as CMSIS-SVD\n"
         "  help     Explain a command, or with 'help keys' the platform keys\n\n" +
         platform_help() +
         "\nExamples:\n"
         "  apevp run apenet-plus\n"
         "  apevp bench apenet-plus bandwidth --path gpu-gpu --set bus.gen=3\n\n"
         "Exit status: 0 success; 1 the software, its data check or the RTL failed; 2 bad\n"
         "usage or input; 3 deadlock, stall or time limit.\n";
}

std::string help_of(const Command& command) {
  return fmt::format("usage: {}\n\n{}.\n\n{}{}\n{}", usage_of(command), command.summary,
                     platform_help(), command.details, describe_options(command.options));
}

void check_operands(const Command& command, const Arguments& arguments) {
  const Words& operands = arguments.operands();
  std::string problem;
  if (operands.size() < command.least_operands) {
    problem =
        fmt::format("{} is missing", config::split(command.operands, ' ').at(operands.size()));
  } else if (operands.size() > command.most_operands) {
    problem =
        fmt::format("{} is one word too many", config::quote(operands[command.most_operands]));
  } else if (!command.takes_tail && !arguments.tail().empty()) {
    problem = command.name + " takes nothing after --";
  }
  if (!problem.empty()) throw InputError(fmt::format("{}\nusage: {}", problem, usage_of(command)));
}

void report(const Command& command, const Result& result, bool quiet) {
  const Outcome& outcome = result.outcome;
  if (!quiet) {
    std::cout << result.report;
    if (command.name != "check") {
      std::cout << fmt::format("{} after {} of simulated time, with seed {}\n",
                               name_of(outcome.status), format_time(outcome.simulated),
                               result.seed);
    }
    std::cout.flush();
  }
  if (outcome.status == RunStatus::kOk) return;
  std::cerr << "apevp: " << config::replace_all(outcome.diagnosis, "\n", "\n  ") << '\n';
  if (!result.advice.empty()) std::cerr << result.advice << '\n';
}

int execute(const Command& command, const Words& words) {
  const auto started = std::chrono::steady_clock::now();
  const Arguments arguments(command.options, words);
  check_operands(command, arguments);
  const std::optional<OutputFile> json = open_output(arguments, "json");
  const std::optional<OutputFile> csv = open_output(arguments, "csv");
  const Words& operands = arguments.operands();
  const Platform platform =
      load_platform(command.platform_operand < operands.size() ? operands[command.platform_operand]
                                                               : "apenet-plus",
                    arguments.all("set"));
  Recordings recordings(arguments);
  const bool quiet = (json && json->is_standard_output()) || (csv && csv->is_standard_output()) ||
                     recordings.take_standard_output();

  if (json || csv || recordings.any()) outlive_reader();
  const Result result = command.run(platform, arguments, quiet);
  report(command, result, quiet);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - started;
  if (json) json->write(to_json_text(command.name, platform, result, wall.count()));
  if (csv) csv->write(to_csv_text(result.rows));
  recordings.finish();
  return exit_status(result.outcome.status);
}

int print(const std::string& text) {
  std::cout << text;
  return 0;
}

int dispatch(Words words) {
  if (words.empty()) {
    std::cerr << general_help();
    return kBadInput;
  }
  if (words[0] == "--version") return print("apevp " APEVP_VERSION "\n");
  const bool asks_first = words[0] == "help" || words[0] == "--help" || words[0] == "-h";
  if (asks_first) words.erase(words.begin());
  if (words.empty()) return print(general_help());
  if (asks_first && words[0] == "keys") return print(keys_help());

  const std::vector<Command> commands = all_commands();
  Words names{"cc", "export", "rtl", "sw"};
  for (const Command& command : commands) names.push_back(command.name);
  const std::string name = choose(words[0], names);
  const Words rest(words.begin() + 1, words.end());
  const bool asks =
      asks_first || std::any_of(words.begin(), std::find(words.begin(), words.end(), "--"),
                                [](const auto& word) { return word == "--help" || word == "-h"; });
  if (name == "cc") return asks ? print(kCompileHelp) : compile(rest);
  if (name == "rtl") return asks ? print(kRtlHelp) : export_sources(name, rest);
  if (name == "sw") return asks ? print(kSwHelp) : export_sources(name, rest);
  if (name == "export") return asks ? print(kExportHelp) : export_view(rest);
  const Command& command = *std::find_if(commands.begin(), commands.end(),
                                         [&](const Command& each) { return each.name == name; });
  return asks ? print(help_of(command)) : execute(command, words);
}

}  // namespace
}  // namespace apevp::cli

int sc_main(int argc, char** argv) {
  int status = 1;
  try {
    status = apevp::cli::dispatch({argv + 1, argv + argc});
  } catch (const apevp::InputError& error) {
    std::cerr << "apevp: " << error.what() << '\n';
    status = apevp::cli::kBadInput;
  } catch (const apevp::cosim::Refusal& error) {
    std::cerr << "apevp: " << error.what() << '\n';
    status = apevp::cli::kBadInput;
  } catch (const std::exception& error) {
    std::cerr << "apevp: internal error: " << error.what() << '\n';
  }
  if (!apevp::cli::flush_standard_output()) {
    std::cerr << "apevp: cannot write to standard output\n";
    if (status == 0) status = apevp::cli::kBadInput;
  }
  // Files that the programs left open are flushed, but nothing is destroyed: the kernel takes
  // quadratic time over that, and the programs' own destructors must not run outside their nodes.
  std::fflush(nullptr);
  _exit(status);
}

int main(int argc, char** argv) {
  setenv("SYSTEMC_DISABLE_COPYRIGHT_MESSAGE", "1", 1);
  return sc_core::sc_elab_and_sim(argc, argv);
}
