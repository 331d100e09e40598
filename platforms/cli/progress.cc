#include "platforms/cli/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "platforms/config/text.h"
#include "platforms/ranks/launcher.h"

namespace apevp::cli {
namespace {

constexpr std::chrono::milliseconds kFirstDraw{300};
constexpr std::chrono::milliseconds kBetweenDraws{200};
constexpr const char* kEraseLine = "\r\033[K";

std::string spell_wait(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

// A line that wraps could not be erased.
std::string fit_terminal(std::string line) {
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1;
  std::size_t end = std::min<std::size_t>(line.size(), (known ? size.ws_col : 80) - 1);
  while (end > 0 && (line[end] & 0xC0) == 0x80) --end;  // not inside a UTF-8 letter
  line.resize(end);
  return line;
}

// mpirun gives its ranks a pipe, and copies that to its own standard error.
bool reaches_terminal() {
  if (isatty(STDERR_FILENO) != 0) return true;
  const Launch launch = launch_in(current_environment());
  if (launch.count == 1 || launch.index != 0) return false;
  std::error_code unknown;
  const std::string device =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), unknown);
  return device.rfind("/dev/pts/", 0) == 0 || device.rfind("/dev/tty", 0) == 0;
}

}  // namespace

Progress::Progress() : on_terminal_(reaches_terminal()), next_(started_ + kFirstDraw) {}

bool Progress::due() const { return on_terminal_ && Clock::now() >= next_; }

void Progress::show(double done, const std::string& text) {
  constexpr int kBarWidth = 16;
  if (!due()) return;
  const Clock::time_point now = Clock::now();
  next_ = now + kBetweenDraws;
  const double elapsed = std::chrono::duration<double>(now - started_).count();
  done = std::min(done, 1.0);
  std::string line;
  if (done >= 0) {
    const std::string bar(static_cast<std::size_t>(done * kBarWidth), '#');
    line = fmt::format("[{:<{}}] {:3.0f}% ", bar, kBarWidth, std::floor(100 * done));
  }
  line += config::printable(text) + "; ";
  line += done > 0 ? spell_wait(elapsed * (1 - done) / done) + " left"
                   : spell_wait(elapsed) + " so far";
  std::fputs((kEraseLine + fit_terminal(line)).c_str(), stderr);
  visible_ = true;
}

void Progress::clear() {
  if (visible_) std::fputs(kEraseLine, stderr);
  visible_ = false;
}

}  // namespace apevp::cli
