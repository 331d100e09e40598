#include "platforms/rv32/boot_record.h"

#include "ports/rv32/board.h"

namespace apevp::rv32 {
namespace {

constexpr std::size_t kAlignment = 16;

std::string lay_out(std::uint64_t start, Clock clock, const ape_board& board,
                    const std::vector<std::string>& arguments, const FirmwareImage& firmware) {
  std::string bytes;
  const auto add = [&](const void* data, std::size_t size) {
    const auto address = static_cast<std::uint32_t>(start + bytes.size());
    if (size != 0) bytes.append(static_cast<const char*>(data), size);
    bytes.resize(divide_up(bytes.size(), kAlignment) * kAlignment);
    return address;
  };
  ape_boot boot{};
  boot.size = sizeof boot;
  boot.free_end = add(&boot, sizeof boot);
  boot.board = add(&board, sizeof board);
  std::vector<std::uint32_t> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments)
    argv.push_back(add(argument.c_str(), argument.size() + 1));
  argv.push_back(0);
  boot.argc = static_cast<std::uint32_t>(arguments.size());
  boot.argv = add(argv.data(), 4 * argv.size());
  boot.cycle_ps = static_cast<std::uint32_t>(clock.period);
  boot.firmware_size = static_cast<std::uint32_t>(4 * firmware.words.size());
  boot.firmware = add(firmware.words.data(), boot.firmware_size);
  boot.firmware_entry = firmware.entry;
  return bytes.replace(0, sizeof boot, reinterpret_cast<const char*>(&boot), sizeof boot);
}

}  // namespace

std::string boot_record(std::uint64_t ram_end, Clock clock, const ape_board& board,
                        const std::vector<std::string>& arguments, const FirmwareImage& firmware) {
  const std::size_t size = lay_out(0, clock, board, arguments, firmware).size();
  return lay_out(ram_end - size, clock, board, arguments, firmware);
}

}  // namespace apevp::rv32
