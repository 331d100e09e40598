#include "platforms/study/processes.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "platforms/ranks/launcher.h"

namespace apevp::study {
namespace {

constexpr int kRefused = 2;
constexpr std::size_t kKeptOfErrors = std::size_t{32} << 10;

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// The child works in another folder, from which a relative cache would be another one.
Environment child_environment() {
  const std::string cache = "APEVP_CACHE=";
  Environment entries = plain_environment();
  for (std::string& entry : entries) {
    if (entry.rfind(cache, 0) != 0 || entry == cache) continue;
    entry.replace(cache.size(), std::string::npos,
                  std::filesystem::absolute(entry.substr(cache.size())).string());
  }
  return entries;
}

// MPI has threads, so only calls that are safe in a signal handler may follow the fork.
[[noreturn]] void become_task(pid_t parent, std::array<int, 4> files, const char* folder,
                              char* const* argv, char* const* environment) {
  // In a group of its own it does not get the terminal's Ctrl-C, which is the sweep's to handle.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(kRefused);
  const int count = static_cast<int>(files.size());
  for (int& file : files) file = fcntl(file, F_DUPFD_CLOEXEC, count);
  for (int number = 0; number < count; ++number) dup2(files[number], number);
  close_range(count, ~0U, 0);
  // Another machine may lack the folder, which matters only to a task that names a file in it.
  if (chdir(folder) == 0 || chdir("/") == 0) execve("/proc/self/exe", argv, environment);
  constexpr std::string_view kMessage = "apevp: cannot start the point's process\n";
  _exit(write(STDERR_FILENO, kMessage.data(), kMessage.size()) < 0 ? 1 : kRefused);
}

}  // namespace

Processes::~Processes() {
  for (const Child& child : children_) {
    for (const int pipe : child.pipes) close(pipe);
    if (child.pid < 0) continue;
    kill(-child.pid, SIGKILL);  // the group holds any compiler that it runs
    kill(child.pid, SIGKILL);
    waitpid(child.pid, nullptr, 0);
  }
}

void Processes::start(const Task& task) {
  std::vector<std::string> words{"apevp"};
  words.insert(words.end(), task.words.begin(), task.words.end());
  Environment entries = child_environment();
  const std::vector<char*> argv = pointers_to(words);
  const std::vector<char*> environment = pointers_to(entries);
  // A parent that ignores this signal would leave no exit status to wait for.
  std::signal(SIGCHLD, SIG_DFL);

  Child& child = children_.emplace_back();
  child.ended.id = task.id;
  std::array<int, 2> out{-1, -1};
  std::array<int, 2> err{-1, -1};
  const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  const int platform = memfd_create("platform", MFD_CLOEXEC);
  const auto size = static_cast<ssize_t>(task.platform.size());
  if (nothing >= 0 && platform >= 0 && write(platform, task.platform.data(), size) == size &&
      pipe2(out.data(), O_CLOEXEC) == 0 && pipe2(err.data(), O_CLOEXEC) == 0) {
    const pid_t parent = getpid();
    child.pid = fork();
    if (child.pid == 0) {
      become_task(parent, {nothing, out[1], err[1], platform}, task.folder.c_str(), argv.data(),
                  environment.data());
    }
  }
  if (child.pid < 0) {
    child.ended.exit_status = kRefused;
    child.ended.err =
        fmt::format("apevp: cannot start a process: {}; try fewer --jobs\n", std::strerror(errno));
  }
  for (const int file : {nothing, platform, out[1], err[1]}) close(file);
  child.pipes = {out[0], err[0]};
  for (const int pipe : child.pipes) fcntl(pipe, F_SETFL, O_NONBLOCK);
}

void Processes::drain(Child& child) {
  constexpr int kMostReads = 32;  // more than a pipe holds, yet a flood cannot keep us here
  std::array<char, std::size_t{64} << 10> chunk;
  std::string& err = child.ended.err;
  for (int& pipe : child.pipes) {
    std::string& text = &pipe == &child.pipes.front() ? child.ended.out : err;
    for (int reads = 0; pipe >= 0 && reads < kMostReads; ++reads) {
      const ssize_t count = read(pipe, chunk.data(), chunk.size());
      if (count < 0) break;
      text.append(chunk.data(), static_cast<std::size_t>(count));
      if (count > 0) continue;
      close(pipe);
      pipe = -1;
    }
  }
  if (err.size() > 2 * kKeptOfErrors) err.erase(kKeptOfErrors, err.size() - 2 * kKeptOfErrors);
}

std::vector<Ended> Processes::wait(std::chrono::milliseconds longest) {
  std::vector<pollfd> watched;
  for (const Child& child : children_) {
    for (const int pipe : child.pipes) {
      if (pipe >= 0) watched.push_back({pipe, POLLIN, 0});
    }
    // A process closes its pipes just before its status can be had.
    if (child.pipes[0] < 0 && child.pipes[1] < 0) longest = std::chrono::milliseconds{1};
  }
  poll(watched.data(), watched.size(), static_cast<int>(longest.count()));
  std::vector<Ended> ended;
  for (auto child = children_.begin(); child != children_.end();) {
    int status = 0;
    const bool over = child->pid < 0 || waitpid(child->pid, &status, WNOHANG) == child->pid;
    drain(*child);
    if (!over) {
      ++child;
      continue;
    }
    if (WIFSIGNALED(status)) child->ended.signal = WTERMSIG(status);
    if (child->pid >= 0 && WIFEXITED(status)) child->ended.exit_status = WEXITSTATUS(status);
    for (const int pipe : child->pipes) close(pipe);
    ended.push_back(std::move(child->ended));
    child = children_.erase(child);
  }
  return ended;
}

}  // namespace apevp::study
