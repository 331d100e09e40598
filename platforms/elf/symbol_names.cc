#include "platforms/elf/symbol_names.h"

#include <algorithm>

namespace apevp {
namespace {

bool is_accessor(std::string_view function) {
  function = function.substr(0, function.find('.'));  // the compiler's copies, such as NAME.isra.0
  return function.rfind("ape_port_", 0) == 0 || function == "memcpy" || function == "memmove" ||
         function == "memset" || function == "ape_read" || function == "ape_write" ||
         function == "ape_ring_doorbell";
}

}  // namespace

SourceLine SymbolNames::name(std::uint64_t pc, std::uint64_t caller) const {
  const auto [entry, fresh] = names_.try_emplace({pc, caller});
  if (fresh) entry->second = look_up(pc, caller);
  return entry->second;
}

bool SymbolNames::can_answer(std::uint64_t address) const {
  const auto [entry, fresh] = answers_.try_emplace(address);
  if (fresh) {
    const std::string function = symbols_.function_at(address);
    entry->second = !function.empty() && !is_accessor(function);
  }
  return entry->second;
}

SourceLine SymbolNames::look_up(std::uint64_t pc, std::uint64_t caller) const {
  std::vector<Symbols::Frame> frames = symbols_.frames_at(pc);
  if (caller != 0 && !frames.empty()) {
    // The call is the instruction before the one to which it returns.
    for (Symbols::Frame& frame : symbols_.frames_at(caller - 1)) frames.push_back(std::move(frame));
  }
  if (frames.empty()) return {};
  const auto guilty = std::find_if(frames.begin(), frames.end() - 1,
                                   [](const auto& frame) { return !is_accessor(frame.function); });
  return {guilty->function, guilty->file, guilty->line};
}

}  // namespace apevp
