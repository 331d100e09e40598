#include "platforms/native/program.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "platforms/config/text.h"

// The linker's name for this program's own ELF header.
extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier)

namespace apevp {
namespace {

// Descriptors are reused, so a serial number is spelled in parts of the path that change nothing.
std::string fresh_path_of(int descriptor) {
  static std::uint64_t paths = 0;
  std::string path = fmt::format("/proc/{}/fd/", getpid());
  for (std::uint64_t bits = paths++; bits != 0; bits /= 2) path += bits % 2 != 0 ? "./" : "/";
  return path + std::to_string(descriptor);
}

}  // namespace

NativeProgram::NativeProgram(const std::string& path, const char* entry_name)
    : file_(path, "build a program with 'apevp cc SOURCE -o FILE'"), entry_name_(entry_name) {
  if (file_.header().e_machine == EM_RISCV && file_.header().e_ident[EI_CLASS] == ELFCLASS32) {
    throw InputError(
        fmt::format("{}: it is for RV32, and host.cpu is native; add --set host.cpu=rv32",
                    config::printable(path)));
  }
  if (file_.header().e_machine != __ehdr_start.e_machine) {
    throw file_.refusal("it is for another processor");
  }
  if (file_.header().e_type != ET_DYN || !symbols_.address_of(entry_name_)) {
    throw file_.refusal("it was not linked for the simulator");
  }
  find_sanitizers();
}

void NativeProgram::find_sanitizers() {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file_.handle(), section)) != nullptr;) {
    GElf_Shdr about;
    if (gelf_getshdr(section, &about) == nullptr || about.sh_type != SHT_DYNAMIC) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(data, index, &entry) != nullptr; ++index) {
      if (entry.d_tag != DT_NEEDED) continue;
      const std::string library = file_.string_at(about.sh_link, entry.d_un.d_val);
      if (library.rfind("libasan.", 0) == 0) asan_library_ = library;
      if (library.rfind("libubsan.", 0) == 0) uses_ubsan_ = true;
    }
  }
}

std::string_view NativeProgram::loaded_part() const {
  const GElf_Ehdr& header = file_.header();
  std::size_t end = header.e_phoff + std::size_t{header.e_phnum} * header.e_phentsize;
  for (const GElf_Phdr& segment : file_.segments()) {
    end = std::max<std::size_t>(end, segment.p_offset + segment.p_filesz);
  }
  return file_.bytes().substr(0, end);
}

// The loader shares a library that it knows by name or by inode, so each copy is a file of its own.
NativeProgram::Copy NativeProgram::load() const {
  const auto fail = [this](const char* cause) {
    return InputError(
        fmt::format("{}: cannot be loaded: {}", config::printable(file_.path()), cause));
  };
  const bool debuggable = ++copies_ <= kDebuggableCopies;
  const std::string_view image = debuggable ? file_.bytes() : loaded_part();
  const int file = memfd_create("apevp-program", MFD_CLOEXEC);
  if (file < 0 || write(file, image.data(), image.size()) != static_cast<ssize_t>(image.size())) {
    throw fail(std::strerror(errno));
  }
  void* library = dlopen(fresh_path_of(file).c_str(), RTLD_NOW);
  if (!debuggable) close(file);
  void* entry = library != nullptr ? dlsym(library, entry_name_) : nullptr;
  link_map* map = nullptr;
  if (entry == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) throw fail(dlerror());
  return {entry, map->l_addr};
}

std::string NativeProgram::place_of(std::uintptr_t base, const std::vector<void*>& frames) const {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> names;
  for (void* frame : frames) {
    // A return address can lie just past the end of a function whose last call never returns.
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(frame) - base;
    std::string name = symbols_.function_at(names.empty() ? offset : offset - 1);
    if (name.empty()) name = symbols_.function_at(offset - 1);
    if (!name.empty() && name.rfind("__wrap_", 0) != 0) names.push_back(name);
    if (name == "main" || names.size() == kMostNamed) break;
  }
  std::string place;
  for (const std::string& name : names) place += (place.empty() ? " in " : ", called by ") + name;
  return place;
}

CodePlace NativeProgram::place_of_call(std::uintptr_t base, const void* return_address) const {
  const auto call_before = [base](const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) - base - 1;
  };
  if (names_.can_answer(call_before(return_address))) return {&names_, call_before(return_address)};
  // Unwinding takes longer than the access, and only unoptimised code needs it.
  std::array<void*, 12> frames{};
  backtrace(frames.data(), frames.size());
  for (const void* frame : frames) {
    if (names_.can_answer(call_before(frame))) return {&names_, call_before(frame)};
  }
  return {};
}

}  // namespace apevp
