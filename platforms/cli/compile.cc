#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "platforms/cli/command.h"
#include "platforms/config/text.h"

namespace apevp::cli {

const char* const kCompileHelp =
    "usage: apevp cc [--target native] SOURCE... -o FILE [FLAGS]\n"
    "\n"
    "Builds a C program with an ordinary main against libape (#include <ape/ape.h>).\n"
    "Run it with 'apevp run PLATFORM FILE'.\n"
    "\n"
    "Other flags go to the compiler, which is gcc, or $APEVP_CC: -O2, -c,\n"
    "-fsanitize=address,undefined and so on. Debugging information and -lm are added.\n";

namespace {

using Words = std::vector<std::string>;

Words without_target(const Words& words) {
  constexpr std::string_view kAdjacent = "--target=";
  Words rest;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word != "--target" && word->rfind(kAdjacent, 0) != 0) {
      rest.push_back(*word);
      continue;
    }
    if (*word == "--target" && word + 1 == words.end()) throw InputError("--target needs a value");
    const std::string target = *word == "--target" ? *++word : word->substr(kAdjacent.size());
    try {
      choose(target, {"native"});
    } catch (const InputError& error) {
      throw InputError(fmt::format("--target: {}", error.what()));
    }
  }
  return rest;
}

// Their run-time libraries must be in a process from its start. ASan's contains LeakSanitizer.
void refuse_unloadable_sanitizers(const Words& flags) {
  std::set<std::string> chosen;
  for (const std::string& flag : flags) {
    const std::size_t equals = flag.find('=');
    const std::string option = flag.substr(0, equals);
    for (const std::string& name : config::split(flag.substr(equals + 1), ',')) {
      if (option == "-fsanitize") chosen.insert(name);
      if (option == "-fno-sanitize") chosen.erase(name);
      if (option == "-fno-sanitize" && name == "all") chosen.clear();
    }
  }
  if (chosen.count("address") != 0) chosen.erase("leak");
  for (const char* name : {"thread", "leak"}) {
    if (chosen.count(name) == 0) continue;
    throw InputError(
        fmt::format("-fsanitize={}: its run-time library cannot be loaded into the simulator; only "
                    "address and undefined work",
                    name));
  }
}

bool succeeds(Words command) {
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ)) {
    throw InputError(fmt::format("cannot run the compiler {}: {}", config::quote(command[0]),
                                 std::strerror(error)));
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

int compile(const Words& words) {
  Words flags = without_target(words);
  refuse_unloadable_sanitizers(flags);
  const auto has = [&](const char* flag) {
    return std::find(flags.begin(), flags.end(), flag) != flags.end();
  };
  const bool links =
      !has("-c") && !has("-S") && !has("-E") && !has("-M") && !has("-MM") && !has("-fsyntax-only");
  const bool names_output = std::any_of(
      flags.begin(), flags.end(), [](const std::string& flag) { return flag.rfind("-o", 0) == 0; });
  if (flags.empty() || (links && !names_output)) {
    throw InputError("cc needs a SOURCE and -o FILE; see 'apevp cc --help'");
  }
  const char* chosen = std::getenv("APEVP_CC");
  // Without clash protection a large frame could step over the guard page into another node's
  // stack. GDB finds an exported global in the first copy of the program, whichever is running.
  Words command{chosen != nullptr ? chosen : "gcc",
                "-g",
                "-fPIC",
                "-fstack-clash-protection",
                "-fvisibility=hidden",
                "-I" + (install_prefix() / "include").string()};
  command.insert(command.end(), flags.begin(), flags.end());
  if (links) {
    command.insert(command.end(), {"@" + (runtime_folder() / "native.flags").string(), "-x", "none",
                                   runtime_folder() / "libape.a", "-lm"});
  }
  if (!succeeds(command)) throw InputError("the program was not built");
  return 0;
}

}  // namespace apevp::cli
