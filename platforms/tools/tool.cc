#include "platforms/tools/tool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "platforms/config/input_error.h"
#include "platforms/config/read_file.h"
#include "platforms/config/text.h"

namespace apevp {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestOutput = std::size_t{256} << 20;

std::string output_name(std::size_t job, int stream) {
  return fmt::format("job{}.{}", job, stream == STDOUT_FILENO ? "out" : "err");
}

std::vector<char*> argv_of(Words& command) {
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  return argv;
}

bool succeeds(pid_t child) {
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

pid_t start(Words command, const fs::path& folder, std::size_t job) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, output_name(job, stream).c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  }
  const std::vector<char*> argv = argv_of(command);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return child;
  throw InputError(fmt::format("the build needs {0}, which cannot be run: {1} (Debian: {0})",
                               command[0], std::strerror(error)));
}

}  // namespace

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::error_code error;
  fs::create_directories(parent, error);
  std::string name = fs::absolute(parent) / "apevp-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr) {
    throw InputError(fmt::format("cannot make a folder in {}: {}",
                                 config::printable(parent.string()),
                                 std::strerror(error ? error.value() : errno)));
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::vector<ToolRun> run_tools(const std::vector<Words>& commands, const fs::path& folder) {
  std::vector<pid_t> children;
  children.reserve(commands.size());
  for (const Words& command : commands) children.push_back(start(command, folder, children.size()));
  std::vector<ToolRun> runs;
  for (const pid_t child : children) {
    const bool succeeded = succeeds(child);
    const auto text_of = [&](int stream) {
      return config::read_file(folder / output_name(runs.size(), stream), kLargestOutput);
    };
    runs.push_back({succeeded, text_of(STDOUT_FILENO), text_of(STDERR_FILENO)});
  }
  return runs;
}

ToolRun run_tool(const Words& command, const fs::path& folder) {
  return run_tools({command}, folder).front();
}

bool run_in_view(Words command) {
  const std::vector<char*> argv = argv_of(command);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ)) {
    throw InputError(
        fmt::format("cannot run {}: {}", config::quote(command[0]), std::strerror(error)));
  }
  return succeeds(child);
}

}  // namespace apevp
