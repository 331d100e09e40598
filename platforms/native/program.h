#pragma once

#include <cstdint>
#include <string>

#include "platforms/elf/symbol_names.h"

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
  explicit NativeProgram(const std::string& path);

  /// The name of ASan's run-time library, if the program was built with it.
  const std::string& asan_library() const { return asan_library_; }
  bool uses_ubsan() const { return uses_ubsan_; }

  /// Runs the program's constructors. Throws InputError.
  Copy load() const;
  /// Empty if no function is at this offset from a copy's base.
  std::string function_at(std::uintptr_t offset) const { return symbols_.function_at(offset); }
  /// Who has called the simulator from the copy at `base`. `return_address` is the port's, if
  /// known.
  CodePlace place_of_call(std::uintptr_t base, const void* return_address) const;

 private:
  void find_sanitizers();

  ElfFile file_;
  Symbols symbols_{file_};
  SymbolNames names_{symbols_};
  std::string asan_library_;
  bool uses_ubsan_ = false;
};

}  // namespace apevp
