#include "platforms/rv32/image.h"

#include <fmt/core.h>

#include <cstring>

#include "models/cpu/hart.h"
#include "platforms/config/read_file.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp::rv32 {
namespace {

constexpr std::size_t kMostSegments = 256;
// A segment this far past the start of its memory was linked for another, and is not just large.
constexpr std::uint64_t kElsewhere = std::uint64_t{256} << 20;
constexpr std::size_t kReturnAddress = 1;
constexpr std::size_t kDeepestStack = 64;
constexpr std::size_t kMostNamed = 4;

/// Walks up a hart's stack.
class Stack {
 public:
  Stack(const Symbols& symbols, const Hart& hart)
      : symbols_(symbols), memory_(hart.memory()), address_(hart.registers().pc) {
    std::copy_n(hart.registers().x.begin(), registers_.size(), registers_.begin());
  }

  /// An address within the instruction that this frame is at.
  std::uint32_t address() const { return address_; }
  bool go_up() {
    const auto read = [this](std::uint32_t address) -> std::optional<std::uint32_t> {
      if (!memory_.holds(address, 4)) return std::nullopt;
      std::uint32_t word = 0;
      std::memcpy(&word, memory_.at(address), 4);
      return word;
    };
    // With nothing known of the innermost frame, as after a wild call, `ra` is the best guess.
    if (!symbols_.unwind(address_, registers_, read) && depth_ != 0) return false;
    address_ = registers_[kReturnAddress] - 1;
    return ++depth_ < kDeepestStack;
  }

 private:
  const Symbols& symbols_;
  DirectMemory memory_;
  Symbols::Registers registers_{};
  std::uint32_t address_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string Image::Home::advice() const {
  return fmt::format("build one with 'apevp cc --target {} SOURCE -o FILE'", target);
}

Image::Image(const std::string& path, const Home& home)
    : Image(path, config::read_file(path, ElfFile::kLargest), home) {}

Image::Image(std::string path, std::string bytes, const Home& home)
    : file_(std::move(path), std::move(bytes), home.advice()) {
  check_kind();
  for (const GElf_Phdr& segment : file_.segments()) {
    if (segment.p_type == PT_LOAD && segment.p_memsz != 0) add_segment(segment, home);
  }
  if (!Window{home.range.offset, size_}.holds(entry(), 2) || entry() % 2 != 0) {
    throw file_.refusal(fmt::format("its entry point, {:#010x}, is not in what it loads", entry()));
  }
}

void Image::check_kind() const {
  const GElf_Ehdr& header = file_.header();
  if (header.e_machine != EM_RISCV || header.e_ident[EI_CLASS] != ELFCLASS32 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB) {
    throw file_.refusal(fmt::format("it is for {}, not RV32", file_.machine()));
  }
  if (header.e_type != ET_EXEC) throw file_.refusal("it is not a linked, static program");
  if ((header.e_flags & EF_RISCV_FLOAT_ABI) != EF_RISCV_FLOAT_ABI_SOFT) {
    throw file_.refusal("it needs floating-point instructions, and the core is RV32IMAC");
  }
  if (file_.segments().size() > kMostSegments) {
    throw file_.refusal(fmt::format("it has more than {} segments", kMostSegments));
  }
}

bool Image::has_section_below(std::uint64_t address) const {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file_.handle(), section)) != nullptr;) {
    GElf_Shdr about;
    if (gelf_getshdr(section, &about) != nullptr && (about.sh_flags & SHF_ALLOC) != 0 &&
        about.sh_size != 0 && about.sh_addr < address) {
      return true;
    }
  }
  return false;
}

void Image::add_segment(const GElf_Phdr& segment, const Home& home) {
  if (segment.p_filesz > segment.p_memsz) throw file_.refusal("a segment's sizes are damaged");
  const std::uint64_t base = home.range.offset;
  const std::uint64_t end = segment.p_paddr + segment.p_memsz;
  // With -Ttext, the linker loads the file's own headers just below the code.
  const bool headers_below = segment.p_offset == 0 && segment.p_paddr < base &&
                             base - segment.p_paddr <= segment.p_filesz && !has_section_below(base);
  const std::uint64_t start = headers_below ? base : segment.p_paddr;
  if (start < base || start - base >= std::max(home.range.size, kElsewhere)) {
    throw file_.refusal(
        fmt::format("it loads at {:#010x}, but {} starts at {:#010x}", start, home.name, base));
  }
  if (end - base > home.range.size) {
    throw InputError(
        fmt::format("{}: it is too large: it ends at {:#010x}, and {} at {:#010x}; {} is {}",
                    config::printable(path()), end, home.name, base + home.range.size,
                    home.size_key, spell_size(home.range.size)));
  }
  size_ = std::max(size_, end - base);
  if (segment.p_filesz == 0) return;
  segments_.push_back(
      {start - base,
       file_.bytes().substr(segment.p_offset, segment.p_filesz).substr(start - segment.p_paddr)});
}

void Image::copy_to(std::uint8_t* memory) const {
  for (const Segment& segment : segments_) {
    std::memcpy(memory + segment.offset, segment.bytes.data(), segment.bytes.size());
  }
}

std::uint32_t Image::caller(const Hart& hart) const {
  const std::uint32_t nearest = hart.registers().x[kReturnAddress];
  if (names_.can_answer(hart.registers().pc) || names_.can_answer(nearest - 1)) return nearest;
  for (Stack stack(symbols_, hart); stack.go_up();) {
    if (names_.can_answer(stack.address())) return stack.address() + 1;
  }
  return 0;
}

std::string Image::locate(const Hart& hart, std::uint32_t pc) const {
  if (pc != hart.registers().pc) {
    const std::vector<Symbols::Frame> there = symbols_.frames_at(pc);
    return there.empty() ? "" : " in " + there.front().text();
  }
  std::vector<Symbols::Frame> frames;
  Stack stack(symbols_, hart);
  const bool in_a_function = !symbols_.function_at(stack.address()).empty();
  for (bool more = in_a_function || stack.go_up(); more; more = stack.go_up()) {
    const std::vector<Symbols::Frame> here = symbols_.frames_at(stack.address());
    // A frame with no call-frame information names its own caller wrongly once it has called.
    if (here.empty() || (!frames.empty() && frames.back().function == here.back().function)) break;
    frames.insert(frames.end(), here.begin(), here.end());
    if (frames.back().function == "main") break;
  }
  std::string place;
  for (std::size_t index = 0; index < frames.size(); ++index) {
    const bool last = index + 1 == frames.size();
    if (index + 1 >= kMostNamed && !last) continue;
    place += index == 0 && in_a_function ? " in "
             : index >= kMostNamed       ? ", under "
                                         : ", called by ";
    place += frames[index].text();
  }
  return place;
}

}  // namespace apevp::rv32
