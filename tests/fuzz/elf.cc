// Feeds the ELF reader, the names taken from its symbols and DWARF, and the RV32 loader. It finds
// little without real programs, built with -g, as seeds: pass a folder of them after the seconds.
#include <cassert>
#include <cstring>

#include "models/cpu/hart.h"
#include "platforms/rv32/image.h"

namespace apevp {
namespace {

constexpr rv32::Image::Home kHome{{0x8000'0000, 1 << 20}, "RAM", "its size", "rv32"};
constexpr std::uint32_t kPlaces = 16;

/// Places in the code of any seed, whatever its size.
std::uint64_t place(std::uint64_t entry, std::uint32_t index) { return entry + (2U << index) - 2; }

void name_addresses(const std::string& bytes) {
  const ElfFile file("input", bytes, {});
  const Symbols symbols(file);
  const std::uint64_t start = symbols.address_of("main").value_or(file.header().e_entry);
  for (std::uint32_t index = 0; index < kPlaces; ++index) {
    for (const Symbols::Frame& frame : symbols.frames_at(place(start, index))) {
      assert(frame.text().find_first_of("\n\x1B") == std::string::npos);
    }
    Symbols::Registers registers{};
    symbols.unwind(place(start, index), registers, [](std::uint32_t address) { return address; });
  }
}

void load(const std::string& bytes) {
  const rv32::Image image("input", bytes, kHome);
  const auto base = static_cast<std::uint32_t>(kHome.range.offset);
  assert(image.size() <= kHome.range.size && image.entry() - base < image.size());
  std::vector<std::uint8_t> memory(std::max<std::size_t>(image.size(), 4));
  image.copy_to(memory.data());

  rv32::Hart hart;
  hart.set_memory({memory.data(), base, static_cast<std::uint32_t>(memory.size())});
  for (std::uint32_t number = 1; number < 32; ++number)
    hart.set_register(number, image.entry() + 8 * number);
  for (std::uint32_t index = 0; index < kPlaces; ++index) {
    hart.set_pc(place(image.entry(), index));
    image.caller(hart);
    assert(image.locate(hart, hart.registers().pc).find('\n') == std::string::npos);
  }
}

}  // namespace
}  // namespace apevp

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  try {
    apevp::name_addresses(bytes);
    apevp::load(bytes);
  } catch (const apevp::InputError& error) {
    assert(std::strncmp(error.what(), "input: ", 7) == 0);
  }
  return 0;
}
