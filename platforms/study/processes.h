// A process for each point.
#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <list>
#include <string>
#include <vector>

namespace apevp::study {

/// The word by which a task names its platform.
inline constexpr const char* kPlatformFile = "/proc/self/fd/3";

/// One run of this program. It holds all that another machine needs, but for the user's files.
struct Task {
  std::size_t id = 0;
  std::vector<std::string> words;
  /// The text of the platform file.
  std::string platform;
  /// Its working folder, as an absolute path.
  std::string folder;
};

struct Ended {
  std::size_t id = 0;
  /// The signal that killed it, or 0.
  int signal = 0;
  int exit_status = 0;
  std::string out;
  /// If there was much, only its start and its end.
  std::string err;
};

/// The children die with this object, and with this process however it ends.
class Processes {
 public:
  Processes() = default;
  Processes(const Processes&) = delete;
  Processes& operator=(const Processes&) = delete;
  ~Processes();

  /// A task that cannot start ends like one that refuses its input.
  void start(const Task& task);
  /// Those that have started, and that `wait` has not returned.
  std::size_t running() const { return children_.size(); }
  /// Sleeps until a child prints or ends, or the time is over.
  std::vector<Ended> wait(std::chrono::milliseconds longest);

 private:
  struct Child {
    pid_t pid = -1;
    /// Its standard output and error. Each is -1 once it has ended.
    std::array<int, 2> pipes{-1, -1};
    Ended ended;
  };

  static void drain(Child& child);

  std::list<Child> children_;
};

}  // namespace apevp::study
