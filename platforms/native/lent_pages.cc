#include "platforms/native/lent_pages.h"

#include <unwind.h>

#include "models/base/pieces.h"
#include "models/memory/host_memory.h"

namespace apevp {
namespace {

// More than the kernel's frames take below the one that calls `wait`.
constexpr std::uintptr_t kKernelFrames = 4096;

}  // namespace

// The slot may by now be in the red zone of another frame.
[[gnu::no_sanitize_address]] bool LentPages::Witness::holds() const {
  return slot == nullptr || *slot == value;
}

LentPages::Witness LentPages::frame_holding(std::uintptr_t address) {
  struct Search {
    std::uintptr_t address;
    Witness found;
  } search{address, {}};
  const auto visit = [](_Unwind_Context* caller, void* argument) {
    auto& [wanted, found] = *static_cast<Search*>(argument);
    const std::uintptr_t top = _Unwind_GetCFA(caller);
    if (top <= wanted) return _URC_NO_REASON;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    found = {reinterpret_cast<const std::uintptr_t*>(top) - 1, _Unwind_GetIP(caller)};
    return _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &search);
  // Not every processor keeps the return address at the top of the frame.
  return search.found.holds() ? search.found : Witness{};
}

void LentPages::add(const void* memory, std::size_t size, const std::uint64_t* pages) {
  const auto start = reinterpret_cast<std::uintptr_t>(memory);
  const bool on_stack =
      start > reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) && start < stack_top_;
  const Witness owner = on_stack ? frame_holding(start) : Witness{};
  for_each_piece(0, size, HostMemory::kPageBytes, [&](const Piece& piece) {
    const Range bytes{start + piece.done, start + piece.done + piece.length};
    pages_[pages[piece.page]] = {bytes, {start, start + size}, owner, on_stack};
    return true;
  });
}

void LentPages::unmapped(const void* memory, std::size_t size) {
  const auto start = reinterpret_cast<std::uintptr_t>(memory);
  for (auto& [address, page] : pages_) page.unmapped |= page.bytes.meets({start, start + size});
}

LentPages::State LentPages::state_of(std::uint64_t bus_address) const {
  if (pages_.empty()) return State::kNotLent;
  const auto found = pages_.find(bus_address - bus_address % HostMemory::kPageBytes);
  if (found == pages_.end()) return State::kNotLent;
  const Page& page = found->second;
  if (page.unmapped) return State::kUnmapped;
  // A witness can outlive its frame by chance. What lies further down is dead too, but unused:
  // `exit` relies on that to finish the transfers of `main`.
  const bool under_kernel = page.on_stack && page.buffer.meets({asleep_ - kKernelFrames, asleep_});
  return under_kernel || !page.owner.holds() ? State::kReturned : State::kLent;
}

}  // namespace apevp
