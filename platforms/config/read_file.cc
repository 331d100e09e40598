#include "platforms/config/read_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "platforms/config/input_error.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp::config {
namespace {

struct OpenFile {
  explicit OpenFile(int opened) : descriptor(opened) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor >= 0) close(descriptor);
  }

  const int descriptor;
};

std::set<std::string> paths_read;

}  // namespace

const std::set<std::string>& files_read() { return paths_read; }

std::string read_file(const std::string& path, std::size_t limit) {
  const auto failure = [&path](const std::string& cause) {
    return InputError(fmt::format("cannot read {}: {}", printable(path), cause));
  };
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) throw failure(std::strerror(errno));
  if (S_ISDIR(status.st_mode)) throw failure("it is a directory");
  if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) {
    throw failure("it is neither a regular file nor a pipe");
  }
  // A blocking open of a pipe that has no writer would wait for ever. This way it reads as empty.
  const OpenFile file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (file.descriptor < 0 || fcntl(file.descriptor, F_SETFL, 0) != 0) {
    throw failure(std::strerror(errno));
  }
  std::string text;
  std::array<char, 4096> chunk{};
  while (const ssize_t count = read(file.descriptor, chunk.data(), chunk.size())) {
    if (count < 0 && errno != EINTR) throw failure(std::strerror(errno));
    if (count > 0) text.append(chunk.data(), static_cast<std::size_t>(count));
    if (text.size() > limit) throw failure("it is larger than " + spell_size(limit));
  }
  paths_read.insert(path);
  return text;
}

}  // namespace apevp::config
