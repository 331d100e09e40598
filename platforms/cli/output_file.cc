#include "platforms/cli/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "platforms/config/input_error.h"
#include "platforms/config/text.h"

namespace apevp::cli {
namespace {

namespace fs = std::filesystem;

// Returns an errno, or 0.
int write_all(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

mode_t mode_for(const fs::path& path) {
  struct stat old {};
  if (stat(path.c_str(), &old) == 0) return old.st_mode & ACCESSPERMS;
  const mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

}  // namespace

OutputFile::OutputFile(std::string option, const std::string& name)
    : option_(std::move(option)), name_(name) {
  if (name == "-" || name == "/dev/stdout") return;
  std::error_code ignored;
  const fs::file_status status = fs::status(name, ignored);
  if (name.empty()) fail(ENOENT);
  if (fs::is_directory(status) || name.back() == '/') fail(EISDIR);
  special_ = fs::exists(status) && !fs::is_regular_file(status);
  std::error_code error;
  path_ = special_ ? fs::path(name) : fs::weakly_canonical(fs::absolute(name), error);
  if (error) fail(error.value());
  if (fs::exists(status) && access(path_.c_str(), W_OK) != 0) fail(errno);
  if (!special_ && access((path_.parent_path() / ".").c_str(), W_OK) != 0) fail(errno);
}

bool OutputFile::replaces(const fs::path& other) const {
  std::error_code ignored;
  return !special_ && !is_standard_output() &&
         path_ == fs::weakly_canonical(fs::absolute(other, ignored), ignored);
}

void OutputFile::write(const std::string& text) const {
  if (is_standard_output()) {
    if (const int error = write_all(STDOUT_FILENO, text); error != 0 && error != EPIPE) fail(error);
    return;
  }
  write_with([&](const fs::path& path) {
    const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    const int error = file < 0 ? errno : write_all(file, text);
    close(file);
    if (error != 0) throw std::system_error(error, std::generic_category());
  });
}

void OutputFile::write_with(const std::function<void(const fs::path&)>& writer) const {
  const bool in_place = special_ || is_standard_output();
  std::string draft = (path_.parent_path() / ".apevp-XXXXXX").string();
  const int file = in_place ? -1 : mkstemp(draft.data());
  if (!in_place && file < 0) fail(errno);
  try {
    writer(!in_place ? fs::path(draft) : special_ ? path_ : "/dev/stdout");
    if (in_place) return;
    if (chmod(draft.c_str(), mode_for(path_)) != 0 || fsync(file) != 0 || close(file) != 0 ||
        rename(draft.c_str(), path_.c_str()) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
  } catch (const std::runtime_error& error) {
    if (!in_place) unlink(draft.c_str());
    fail(error.what());
  }
}

void OutputFile::fail(int error) const { fail(std::strerror(error)); }

void OutputFile::fail(const char* cause) const {
  const std::string option = option_.empty() ? "" : "--" + option_ + ' ';
  throw InputError(fmt::format("{}{}: {}", option, config::printable(name_), cause));
}

OutputStream::OutputStream(OutputFile file) : file_(std::move(file)) {
  if (file_.is_standard_output()) {
    descriptor_ = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (file_.special_) {
    descriptor_ = open(file_.path_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    std::string spool = (file_.path_.parent_path() / ".apevp-XXXXXX").string();
    descriptor_ = mkostemp(spool.data(), O_CLOEXEC);
    if (descriptor_ >= 0) unlink(spool.c_str());
  }
  if (descriptor_ < 0) file_.fail(errno);
}

OutputStream::~OutputStream() { close(descriptor_); }

void OutputStream::append(std::string_view bytes) {
  constexpr std::size_t kBufferBytes = std::size_t{1} << 18;
  size_ += bytes.size();
  buffer_ += bytes;
  if (buffer_.size() >= kBufferBytes) flush();
}

void OutputStream::flush() {
  if (error_ == 0) error_ = write_all(descriptor_, buffer_);
  buffer_.clear();
}

void OutputStream::commit() {
  flush();
  if (error_ != 0 && error_ != EPIPE) file_.fail(error_);
  if (in_place()) return;
  file_.write_with([this](const fs::path& draft) {
    const int copy = open(draft.c_str(), O_WRONLY | O_CLOEXEC);
    int error = copy < 0 ? errno : 0;
    for (off_t done = 0; error == 0 && static_cast<std::uint64_t>(done) < size_;) {
      const ssize_t sent = sendfile(copy, descriptor_, &done, size_ - done);
      if (sent == 0) error = EIO;
      if (sent < 0 && errno != EINTR) error = errno;
    }
    close(copy);
    if (error != 0) throw std::system_error(error, std::generic_category());
  });
}

}  // namespace apevp::cli
