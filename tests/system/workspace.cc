#include "tests/system/workspace.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace apevp::test {

namespace fs = std::filesystem;

std::ostream& operator<<(std::ostream& stream, const Finished& finished) {
  static constexpr std::size_t kLongest = 4000;
  const auto end_of = [](const std::string& text) {
    return text.substr(text.size() - std::min(text.size(), kLongest));
  };
  return stream << "status " << finished.status << "\nstandard output:\n"
                << end_of(finished.out) << "\nstandard error:\n"
                << end_of(finished.err);
}

std::string read_text(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

Workspace::Workspace() {
  setenv("APEVP_CACHE", (kBinaryDir / "rtl-cache").c_str(), 0);
  std::string root = fs::temp_directory_path() / "apevp-test-XXXXXX";
  if (mkdtemp(root.data()) == nullptr) throw std::runtime_error("cannot make " + root);
  // What a command prints is kept beside the folder, so that the folder has only what it made.
  folder_ = fs::path(root) / "work";
  fs::create_directory(folder_);
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(folder_.parent_path(), ignored);
}

std::string Workspace::program() {
  const char* chosen = std::getenv("APEVP");
  return chosen != nullptr ? fs::absolute(chosen) : kBinaryDir / "bin" / "apevp";
}

std::string Workspace::write(const std::string& name, const std::string& text) const {
  fs::create_directories((folder_ / name).parent_path());
  std::ofstream(folder_ / name, std::ios::binary) << text;
  return name;
}

Finished Workspace::execute(const Words& command) const {
  const fs::path out = folder_.parent_path() / "out";
  const fs::path err = folder_.parent_path() / "err";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder_.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  constexpr int kFresh = O_WRONLY | O_CREAT | O_TRUNC;
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), kFresh, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), kFresh, 0600);

  Words words = command;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {127, "", command[0] + ": " + std::strerror(error)};
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_text(out),
          read_text(err)};
}

Finished Workspace::apevp(Words arguments) const {
  arguments.insert(arguments.begin(), program());
  return execute(arguments);
}

Json Workspace::results(Words arguments, int status) const {
  arguments.insert(std::find(arguments.begin(), arguments.end(), "--"), {"--json", "-"});
  const Finished finished = apevp(arguments);
  EXPECT_EQ(finished.status, status) << finished;
  return Json::parse(finished.out);
}

std::string Workspace::compile(const fs::path& source, const Words& flags) const {
  std::string output = "./" + source.stem().string();
  Words arguments{"cc", source, "-o", output};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  const Finished finished = apevp(arguments);
  EXPECT_EQ(finished.status, 0) << finished;
  return output;
}

}  // namespace apevp::test
