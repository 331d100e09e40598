#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace apevp {

/// A program built by `apevp cc`, read and checked.
class NativeProgram {
 public:
  using Entry = void (*)(int argc, char** argv);
  /// A copy in memory, with globals of its own.
  struct Copy {
    Entry entry;
    std::uintptr_t base;
  };

  /// Throws InputError if the file is anything else.
  explicit NativeProgram(std::string path);

  const std::string& path() const { return path_; }
  /// The name of ASan's run-time library, if the program was built with it.
  const std::string& asan_library() const { return asan_library_; }
  bool uses_ubsan() const { return uses_ubsan_; }

  /// Runs the program's constructors. Throws InputError.
  Copy load() const;
  /// Empty if no function is at this offset from a copy's base.
  std::string function_at(std::uintptr_t offset) const;

 private:
  struct Function {
    std::uintptr_t start, size;
    std::string name;
  };

  void inspect();

  std::string path_;
  std::string image_;
  std::string asan_library_;
  bool uses_ubsan_ = false;
  std::vector<Function> functions_;
};

}  // namespace apevp
