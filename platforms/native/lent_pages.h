#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>

namespace apevp {

/// The pinned pages that lie outside a node's heap. The program can take such memory back while it
/// is registered, and by then it may be the simulator's own.
class LentPages {
 public:
  enum class State : std::uint8_t { kNotLent, kLent, kUnmapped, kReturned };

  /// Takes an address above every frame of the program.
  void set_stack_top(const void* top) { stack_top_ = reinterpret_cast<std::uintptr_t>(top); }
  /// Takes the frame in which the program's thread goes to sleep.
  void set_sleeping_frame(const void* frame) { asleep_ = reinterpret_cast<std::uintptr_t>(frame); }

  /// Must run on the program's stack. `pages` are the bus addresses of the buffer's pages.
  void add(const void* memory, std::size_t size, const std::uint64_t* pages);
  void remove(std::uint64_t page) { pages_.erase(page); }
  void unmapped(const void* memory, std::size_t size);

  State state_of(std::uint64_t bus_address) const;

 private:
  /// Where a frame keeps its return address. The next call from its caller overwrites that.
  struct Witness {
    const std::uintptr_t* slot = nullptr;
    std::uintptr_t value = 0;

    bool holds() const;
  };
  struct Range {
    std::uintptr_t start, end;

    bool meets(const Range& other) const { return start < other.end && other.start < end; }
  };
  struct Page {
    Range bytes, buffer;
    Witness owner;
    bool on_stack;
    bool unmapped = false;
  };

  static Witness frame_holding(std::uintptr_t address);

  std::unordered_map<std::uint64_t, Page> pages_;
  std::uintptr_t stack_top_ = 0;
  std::uintptr_t asleep_ = 0;
};

}  // namespace apevp
