#pragma once

#include <filesystem>

#include "platforms/cli/arguments.h"
#include "platforms/cli/result.h"

namespace apevp::cli {

/// A command that takes a platform and gives results.
struct Command {
  std::string name;
  /// What follows PLATFORM in the usage line.
  std::string operands;
  std::size_t least_operands = 0;
  std::size_t most_operands = 0;
  bool takes_tail = false;
  std::string summary;
  std::string details;
  std::vector<Option> options;
  /// `operands()[0]` is the platform. With `quiet`, it prints nothing on standard output.
  Result (*run)(const Platform& platform, const Arguments& arguments, bool quiet) = nullptr;
};

Command run_command();
Command bench_command();
Command traffic_command();
Command check_command();
/// Returns the exit status.
int compile(const std::vector<std::string>& words);
extern const char* const kCompileHelp;

/// The options of every command that simulates, and of those that run software.
std::vector<Option> simulation_options();
Option watchdog_option();
/// Also sets the log levels.
RunOptions read_simulation_options(const Arguments& arguments);
unsigned read_watchdog(const Arguments& arguments);

/// The folder that holds bin, include and lib: the build tree or an installation.
std::filesystem::path install_prefix();
std::filesystem::path runtime_folder();

}  // namespace apevp::cli
