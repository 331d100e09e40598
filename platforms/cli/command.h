#pragma once

#include <filesystem>
#include <optional>

#include "platforms/cli/arguments.h"
#include "platforms/cli/output_file.h"
#include "platforms/cli/result.h"

namespace apevp::cli {

/// A command that takes a platform and gives results.
struct Command {
  std::string name;
  /// As the usage line shows them.
  std::string operands = "PLATFORM";
  std::size_t least_operands = 1;
  std::size_t most_operands = 1;
  /// If that operand is left out, the platform is the default one.
  std::size_t platform_operand = 0;
  bool takes_tail = false;
  std::string summary;
  std::string details;
  std::vector<Option> options;
  /// With `quiet`, it prints nothing on standard output.
  Result (*run)(const Platform& platform, const Arguments& arguments, bool quiet) = nullptr;
};

Command run_command();
Command bench_command();
Command traffic_command();
Command check_command();
Command verify_command();
/// These return the exit status.
int compile(const std::vector<std::string>& words);
extern const char* const kCompileHelp;
/// `what` is "rtl" or "sw".
int export_sources(const std::string& what, const std::vector<std::string>& words);
extern const char* const kRtlHelp;
extern const char* const kSwHelp;
int export_view(const std::vector<std::string>& words);
extern const char* const kExportHelp;

/// The options of every command that simulates.
std::vector<Option> simulation_options();
/// Also sets the log levels.
RunOptions read_simulation_options(const Arguments& arguments);
void read_log_levels(const Arguments& arguments);

/// Empty if the option is not given. Throws InputError if it names another file of the command.
std::optional<OutputFile> open_output(const Arguments& arguments, const std::string& option);

/// The folder that holds bin, include and lib: the build tree or an installation.
std::filesystem::path install_prefix();
std::filesystem::path data_folder();

}  // namespace apevp::cli
