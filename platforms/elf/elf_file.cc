#include "platforms/elf/elf_file.h"

#include <fmt/core.h>

#include "models/base/register_spec.h"
#include "platforms/config/read_file.h"
#include "platforms/config/text.h"

namespace apevp {

ElfFile::ElfFile(const std::string& path, std::string advice)
    : ElfFile(path, config::read_file(path, kLargest), std::move(advice)) {}

ElfFile::ElfFile(std::string path, std::string bytes, std::string advice)
    : path_(std::move(path)), advice_(std::move(advice)), bytes_(std::move(bytes)) {
  constexpr const char* kCutShort = "the file is cut short";
  if (bytes_.compare(0, SELFMAG, ELFMAG) != 0) throw refusal("this is not a program");
  if (bytes_.size() < sizeof(Elf32_Ehdr)) throw refusal(kCutShort);
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(bytes_.data(), bytes_.size()));
  if (!elf_ || gelf_getehdr(handle(), &header_) == nullptr) {
    throw refusal("its ELF header is damaged");
  }
  const Window file{0, bytes_.size()};
  if (!file.holds(header_.e_phoff, std::uint64_t{header_.e_phnum} * header_.e_phentsize) ||
      !file.holds(header_.e_shoff, std::uint64_t{header_.e_shnum} * header_.e_shentsize)) {
    throw refusal(kCutShort);
  }
  for (int index = 0; index < header_.e_phnum; ++index) {
    GElf_Phdr& segment = segments_.emplace_back();
    if (gelf_getphdr(handle(), index, &segment) == nullptr ||
        (segment.p_filesz != 0 && !file.holds(segment.p_offset, segment.p_filesz))) {
      throw refusal(kCutShort);
    }
  }
}

std::string ElfFile::string_at(std::size_t section, std::size_t offset) const {
  const char* text = elf_strptr(handle(), section, offset);
  return text != nullptr ? text : "";
}

std::string ElfFile::machine() const {
  const int id = header_.e_machine;
  const std::string name = id == EM_RISCV                     ? "RISC-V"
                           : id == EM_386 || id == EM_X86_64  ? "x86"
                           : id == EM_ARM || id == EM_AARCH64 ? "Arm"
                                                              : fmt::format("ELF machine {}", id);
  return fmt::format("{}-bit {}{}", header_.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64,
                     header_.e_ident[EI_DATA] == ELFDATA2MSB ? "big-endian " : "", name);
}

InputError ElfFile::refusal(std::string_view cause) const {
  return InputError(fmt::format("{}: {}{}{}", config::printable(path_), cause,
                                advice_.empty() ? "" : "; ", advice_));
}

}  // namespace apevp
