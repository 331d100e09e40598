#pragma once

#include <cstdint>
#include <string>

#include "platforms/elf/symbol_names.h"

namespace apevp {

/// A program built by `apevp cc`, or firmware built for this machine, read and checked.
class NativeProgram {
 public:
  /// A copy in memory, with globals of its own.
  struct Copy {
    void* entry;
    std::uintptr_t base;
  };

  /// So many copies are whole files that stay open, for a debugger or a sanitizer to read. Later
  /// ones are only what runs, which is a fifth of the memory and takes no descriptor.
  static constexpr std::uint32_t kDebuggableCopies = 256;

  /// Throws InputError if the file is anything else.
  NativeProgram(const std::string& path, const char* entry_name);

  /// The name of ASan's run-time library, if the program was built with it.
  const std::string& asan_library() const { return asan_library_; }
  bool uses_ubsan() const { return uses_ubsan_; }

  /// Runs the program's constructors. Throws InputError.
  Copy load() const;
  /// Such as " in f, called by main", for the code addresses of a stack, innermost first.
  std::string place_of(std::uintptr_t base, const std::vector<void*>& frames) const;
  /// Who has called the simulator from the copy at `base`. `return_address` is the port's, if
  /// known.
  CodePlace place_of_call(std::uintptr_t base, const void* return_address) const;

 private:
  void find_sanitizers();
  std::string_view loaded_part() const;

  ElfFile file_;
  const char* entry_name_;
  Symbols symbols_{file_};
  SymbolNames names_{symbols_};
  std::string asan_library_;
  bool uses_ubsan_ = false;
  mutable std::uint32_t copies_ = 0;
};

}  // namespace apevp
