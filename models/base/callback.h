#pragma once

#include <cstddef>

namespace apevp {

/// A function and the object it acts on, without std::function's size and allocation.
struct Callback {
  void (*function)(void*) = nullptr;
  void* object = nullptr;

  template <auto kMethod, class Object>
  static Callback to(Object* object) {
    return {[](void* self) { (static_cast<Object*>(self)->*kMethod)(); }, object};
  }
  void operator()() const { function(object); }
};

inline constexpr std::size_t kCacheLine = 64;

/// Starts to load the cache lines from `begin` to `begin + kBytes`.
template <std::size_t kBytes>
[[gnu::always_inline]] inline void prefetch(const void* begin) {
#pragma GCC unroll 16
  for (std::size_t offset = 0; offset < kBytes; offset += kCacheLine) {
    __builtin_prefetch(static_cast<const char*>(begin) + offset);
  }
  // GCC takes a function that only prefetches to have no effect, and drops the calls to it.
  asm volatile("");
}

}  // namespace apevp
