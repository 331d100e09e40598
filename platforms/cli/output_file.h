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
  /// For a name that no option has given.
  static OutputFile operand(const std::string& name) { return {"", name}; }

  bool is_standard_output() const { return path_.empty(); }
  /// Whether writing would replace this file.
  bool replaces(const std::filesystem::path& other) const;
  /// Throws InputError.
  void write(const std::string& text) const;
  /// The same, for a writer that fills the file at a path and may throw std::runtime_error.
  void write_with(const std::function<void(const std::filesystem::path&)>& writer) const;

 private:
  friend class OutputStream;

  [[noreturn]] void fail(int error) const;
  [[noreturn]] void fail(const char* cause) const;

  std::string option_;
  std::string name_;
  std::filesystem::path path_;
  /// A device or a pipe, which is written in place.
  bool special_ = false;
};

/// Fills an OutputFile piece by piece. A pipe or a device gets the pieces as they come. For a
/// regular file they wait in one that has no name, so however the program ends, none is left.
class OutputStream {
 public:
  /// Throws InputError.
  explicit OutputStream(OutputFile file);
  OutputStream(const OutputStream&) = delete;
  OutputStream& operator=(const OutputStream&) = delete;
  ~OutputStream();

  /// A failure is kept for `commit`, since this runs inside the simulation.
  void append(std::string_view bytes);
  std::uint64_t size() const { return size_; }
  /// Throws InputError.
  void commit();

 private:
  bool in_place() const { return file_.special_ || file_.is_standard_output(); }
  void flush();

  OutputFile file_;
  int descriptor_ = -1;
  std::string buffer_;
  std::uint64_t size_ = 0;
  int error_ = 0;
};

}  // namespace apevp::cli
