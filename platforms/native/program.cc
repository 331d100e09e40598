#include "platforms/native/program.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <gelf.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "platforms/config/input_error.h"
#include "platforms/config/read_file.h"
#include "platforms/config/text.h"

// The linker's name for this program's own ELF header.
extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier)

namespace apevp {
namespace {

constexpr std::size_t kLargestProgram = std::size_t{256} << 20;
constexpr const char* kEntryName = "ape_native_start_v1";

// The loader maps segments without checking that the file holds them, and then dies of SIGBUS.
bool is_whole(Elf* elf, const GElf_Ehdr& header, std::size_t file_size) {
  const auto within = [&](std::uint64_t offset, std::uint64_t size) {
    return offset <= file_size && size <= file_size - offset;
  };
  for (int index = 0; index < header.e_phnum; ++index) {
    GElf_Phdr segment;
    if (gelf_getphdr(elf, index, &segment) == nullptr) return false;
    if (!within(segment.p_offset, segment.p_filesz)) return false;
  }
  return within(header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize);
}

std::string string_at(Elf* elf, std::size_t section, std::size_t offset) {
  const char* text = elf_strptr(elf, section, offset);
  return text != nullptr ? text : "";
}

}  // namespace

NativeProgram::NativeProgram(std::string path)
    : path_(std::move(path)), image_(config::read_file(path_, kLargestProgram)) {
  inspect();
}

void NativeProgram::inspect() {
  const auto refuse = [this](const char* cause) {
    return InputError(fmt::format("{}: {}; build a program with 'apevp cc SOURCE -o FILE'",
                                  config::printable(path_), cause));
  };
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(image_.data(), image_.size()), elf_end);
  GElf_Ehdr header;
  if (!elf || gelf_getehdr(elf.get(), &header) == nullptr) throw refuse("this is not a program");
  if (header.e_machine != __ehdr_start.e_machine) throw refuse("it is for another processor");
  if (!is_whole(elf.get(), header, image_.size())) throw refuse("the file is cut short");

  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr about;
    Elf_Data* data = elf_getdata(section, nullptr);
    if (gelf_getshdr(section, &about) == nullptr || data == nullptr) continue;
    GElf_Sym symbol;
    for (int index = 0; (about.sh_type == SHT_SYMTAB || about.sh_type == SHT_DYNSYM) &&
                        gelf_getsym(data, index, &symbol) != nullptr;
         ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0) continue;
      functions_.push_back(
          {symbol.st_value, symbol.st_size, string_at(elf.get(), about.sh_link, symbol.st_name)});
    }
    GElf_Dyn entry;
    for (int index = 0; about.sh_type == SHT_DYNAMIC && gelf_getdyn(data, index, &entry) != nullptr;
         ++index) {
      if (entry.d_tag != DT_NEEDED) continue;
      const std::string library = string_at(elf.get(), about.sh_link, entry.d_un.d_val);
      if (library.rfind("libasan.", 0) == 0) asan_library_ = library;
      if (library.rfind("libubsan.", 0) == 0) uses_ubsan_ = true;
    }
  }
  const auto is_entry = [](const Function& function) { return function.name == kEntryName; };
  if (header.e_type != ET_DYN || std::none_of(functions_.begin(), functions_.end(), is_entry)) {
    throw refuse("it was not linked for the simulator");
  }
}

// The loader shares a library that it knows by name or by inode, so each copy is a file of its own.
// It stays open, under a path that a debugger can read too.
NativeProgram::Copy NativeProgram::load() const {
  const auto fail = [this](const char* cause) {
    return InputError(fmt::format("{}: cannot be loaded: {}", config::printable(path_), cause));
  };
  const int file = memfd_create("apevp-program", MFD_CLOEXEC);
  if (file < 0 ||
      write(file, image_.data(), image_.size()) != static_cast<ssize_t>(image_.size())) {
    throw fail(std::strerror(errno));
  }
  void* library = dlopen(fmt::format("/proc/{}/fd/{}", getpid(), file).c_str(), RTLD_NOW);
  void* entry = library != nullptr ? dlsym(library, kEntryName) : nullptr;
  link_map* map = nullptr;
  if (entry == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) throw fail(dlerror());
  return {reinterpret_cast<Entry>(entry), map->l_addr};
}

std::string NativeProgram::function_at(std::uintptr_t offset) const {
  for (const Function& function : functions_) {
    if (offset - function.start < function.size) return function.name;
  }
  return {};
}

}  // namespace apevp
