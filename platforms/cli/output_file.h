#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace apevp::cli {

/// Where a result is to go. A regular file is replaced whole or not at all.
class OutputFile {
 public:
  /// `-` is standard output.
  /// Throws InputError if the place cannot be written, so that no run is wasted.
  OutputFile(std::string option, const std::string& name);

  bool is_standard_output() const { return path_.empty(); }
  /// Whether writing would replace this file.
  bool replaces(const std::filesystem::path& other) const;
  /// Throws InputError.
  void write(const std::string& text) const;
  /// The same, for a writer that fills the file at a path and may throw std::runtime_error.
  void write_with(const std::function<void(const std::filesystem::path&)>& writer) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::string option_;
  std::string name_;
  std::filesystem::path path_;
  /// A device or a pipe, which is written in place.
  bool special_ = false;
};

}  // namespace apevp::cli
