#pragma once

#include <chrono>
#include <string>

namespace apevp::cli {

/// One line on standard error that tells how far a long job is. It shows only on a terminal, only
/// once the job has taken a moment, and is gone when this is destroyed.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// Whether `show` would draw now, which it does a few times a second. It reads only the clock.
  bool due() const;
  /// `done` is from 0 to 1, and gives a bar and the time left. It is negative if unknown.
  void show(double done, const std::string& text);
  /// Call it before printing anything else. The next `show` brings the line back.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_;
  bool visible_ = false;
  Clock::time_point started_ = Clock::now();
  Clock::time_point next_;
};

}  // namespace apevp::cli
