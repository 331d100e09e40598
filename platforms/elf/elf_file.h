#pragma once

#include <gelf.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "platforms/config/input_error.h"

namespace apevp {

/// An ELF file of any class and machine, held in memory. All that its headers place lies within it.
class ElfFile {
 public:
  static constexpr std::size_t kLargest = std::size_t{256} << 20;

  /// Both throw an InputError that names the file. `advice` is added to it.
  explicit ElfFile(const std::string& path, std::string advice = {});
  ElfFile(std::string path, std::string bytes, std::string advice);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  const std::string& path() const { return path_; }
  std::string_view bytes() const { return bytes_; }
  Elf* handle() const { return elf_.get(); }
  const GElf_Ehdr& header() const { return header_; }
  const std::vector<GElf_Phdr>& segments() const { return segments_; }
  /// Empty if the section has no string there.
  std::string string_at(std::size_t section, std::size_t offset) const;
  /// Such as "64-bit x86".
  std::string machine() const;

  InputError refusal(std::string_view cause) const;

 private:
  std::string path_;
  std::string advice_;
  std::string bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  GElf_Ehdr header_{};
  std::vector<GElf_Phdr> segments_;
};

}  // namespace apevp
