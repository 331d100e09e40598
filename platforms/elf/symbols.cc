#include "platforms/elf/symbols.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fmt/core.h>

#include <cstdlib>

#include "platforms/config/text.h"

namespace apevp {
namespace {

constexpr std::size_t kLongestName = 200;
constexpr std::size_t kMostSymbols = 1'000'000;
constexpr std::size_t kMostInlined = 64;
constexpr std::size_t kStackPointer = 2;

std::string shown(const char* name) {
  return name != nullptr ? config::printable(std::string_view(name).substr(0, kLongestName)) : "";
}

std::string file_name(const char* path) {
  const std::string_view text = path != nullptr ? path : "";
  return shown(text.data() + (text.rfind('/') + 1));
}

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &value);
  return value;
}

// The index of addresses, which dwarf_addrdie trusts, ends at the first function that the linker
// has dropped, and clang writes none.
bool find_unit(Dwarf* dwarf, Dwarf_Addr address, Dwarf_Die& unit) {
  for (Dwarf_CU* at = nullptr;
       dwarf_get_units(dwarf, at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) == 1) return true;
  }
  return false;
}

/// The functions around an address, outermost first.
std::vector<Dwarf_Die> functions_around(Dwarf_Die scope, Dwarf_Addr address) {
  std::vector<Dwarf_Die> functions;
  for (std::size_t depth = 0; depth < kMostInlined; ++depth) {
    Dwarf_Die child;
    int missing = dwarf_child(&scope, &child);
    while (missing == 0 && dwarf_haspc(&child, address) != 1) {
      missing = dwarf_siblingof(&child, &child);
    }
    if (missing != 0) break;
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) functions.push_back(child);
    scope = child;
  }
  return functions;
}

}  // namespace

std::string Symbols::Frame::text() const {
  return file.empty() ? function : fmt::format("{} ({}:{})", function, file, line);
}

Symbols::Symbols(const ElfFile& file) : file_(file) { read_symbols(); }

void Symbols::read_symbols() {
  Elf* elf = file_.handle();
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr about;
    if (gelf_getshdr(section, &about) == nullptr) continue;
    if (about.sh_type != SHT_SYMTAB && about.sh_type != SHT_DYNSYM) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0;
         symbols_.size() < kMostSymbols && gelf_getsym(data, index, &symbol) != nullptr; ++index) {
      const int type = GELF_ST_TYPE(symbol.st_info);
      const std::string name = shown(elf_strptr(elf, about.sh_link, symbol.st_name));
      // "$x" and ".L1" are the assembler's own.
      if (symbol.st_shndx == SHN_UNDEF || type > STT_FUNC || name.find_first_of("$.") == 0 ||
          name.empty())
        continue;
      GElf_Shdr home;
      const bool is_code = gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) != nullptr &&
                           (home.sh_flags & SHF_EXECINSTR) != 0 && type != STT_OBJECT;
      // A label in assembly code has no size, and stands for the rest of its section.
      const bool is_label =
          is_code && symbol.st_size == 0 && symbol.st_value - home.sh_addr < home.sh_size;
      symbols_.push_back({symbol.st_value,
                          is_label ? home.sh_addr + home.sh_size - symbol.st_value : symbol.st_size,
                          is_code, name});
    }
  }
}

std::optional<std::uint64_t> Symbols::address_of(std::string_view name) const {
  for (const Symbol& symbol : symbols_) {
    if (symbol.name == name) return symbol.start;
  }
  return std::nullopt;
}

std::string Symbols::function_at(std::uint64_t address) const {
  const Symbol* best = nullptr;
  for (const Symbol& symbol : symbols_) {
    if (!symbol.is_code || address < symbol.start || address - symbol.start >= symbol.size)
      continue;
    if (best == nullptr || symbol.start > best->start ||
        (symbol.start == best->start && symbol.size < best->size)) {
      best = &symbol;
    }
  }
  return best != nullptr ? best->name : "";
}

Dwarf* Symbols::dwarf() const {
  if (!dwarf_) dwarf_.emplace(dwarf_begin_elf(file_.handle(), DWARF_C_READ, nullptr), dwarf_end);
  return dwarf_->get();
}

std::vector<Symbols::Frame> Symbols::frames_at(std::uint64_t address) const {
  Frame frame;
  frame.function = function_at(address);
  if (frame.function.empty()) return {};
  Dwarf_Die unit;
  if (!find_unit(dwarf(), address, unit)) return {frame};
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit, address)) {
    frame.file = file_name(dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &frame.line);
  }
  std::vector<Dwarf_Die> functions = functions_around(unit, address);
  if (functions.empty()) return {frame};

  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  std::vector<Frame> frames;
  for (auto die = functions.rbegin(); die != functions.rend(); ++die) {
    if (const char* name = dwarf_diename(&*die)) frame.function = shown(name);
    frames.push_back(frame);
    // The function around an inlined one stands at the place of its call.
    frame.file =
        file_name(dwarf_filesrc(files, number_of(*die, DW_AT_call_file), nullptr, nullptr));
    frame.line = static_cast<int>(number_of(*die, DW_AT_call_line));
  }
  return frames;
}

bool Symbols::unwind(std::uint64_t address, Registers& registers, const WordReader& read) const {
  Dwarf_Frame* found = nullptr;
  if (dwarf_cfi_addrframe(dwarf_getcfi(dwarf()), address, &found) != 0) return false;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> frame(found, std::free);
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_cfa(found, &steps, &count) != 0 || count != 1 || steps->atom != DW_OP_bregx ||
      steps->number >= registers.size()) {
    return false;
  }
  const auto base = static_cast<std::uint32_t>(registers[steps->number] + steps->number2);
  for (std::size_t number = 1; number < registers.size(); ++number) {
    std::array<Dwarf_Op, 3> room{};
    if (dwarf_frame_register(found, static_cast<int>(number), room.data(), &steps, &count) != 0 ||
        count != 2 || steps[0].atom != DW_OP_call_frame_cfa || steps[1].atom != DW_OP_plus_uconst) {
      continue;
    }
    const auto saved = read(static_cast<std::uint32_t>(base + steps[1].number));
    if (!saved) return false;
    registers[number] = *saved;
  }
  registers[kStackPointer] = base;
  return true;
}

}  // namespace apevp
