#pragma once

#include "models/base/register_spec.h"
#include "platforms/elf/symbol_names.h"

namespace apevp::rv32 {

class Hart;

/// An RV32 executable, checked against the memory that it is for.
class Image {
 public:
  /// The memory, and the words in which a refusal speaks of it.
  struct Home {
    Window range;
    const char* name;
    const char* size_key;
    /// The `--target` of `apevp cc`.
    const char* target;

    std::string advice() const;
  };

  /// Both throw an InputError that names the file.
  Image(const std::string& path, const Home& home);
  Image(std::string path, std::string bytes, const Home& home);

  const std::string& path() const { return file_.path(); }
  std::uint32_t entry() const { return static_cast<std::uint32_t>(file_.header().e_entry); }
  /// From the start of its memory to the end of its last segment.
  std::uint64_t size() const { return size_; }
  /// `memory` is the start of its memory, and is zero.
  void copy_to(std::uint8_t* memory) const;

  const Symbols& symbols() const { return symbols_; }
  const SymbolNames& names() const { return names_; }
  /// Where a hart that runs it is, such as " in f (a.c:3), called by main (a.c:9)". If it is no
  /// longer at `pc`, it gives no callers.
  std::string locate(const Hart& hart, std::uint32_t pc) const;
  /// For a CodePlace: a return address in the nearest caller that is not an accessor.
  std::uint32_t caller(const Hart& hart) const;

 private:
  struct Segment {
    std::uint64_t offset;
    std::string_view bytes;
  };

  void check_kind() const;
  void add_segment(const GElf_Phdr& segment, const Home& home);
  bool has_section_below(std::uint64_t address) const;

  ElfFile file_;
  Symbols symbols_{file_};
  SymbolNames names_{symbols_};
  std::vector<Segment> segments_;
  std::uint64_t size_ = 0;
};

}  // namespace apevp::rv32
