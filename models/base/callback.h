#pragma once

#include <cstddef>
#include <vector>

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

/// Starts to load what an object will soon need. It is called with a `depth` of 0, then of 1 and so
/// on, and may each time read what it has loaded before. It changes nothing, and may go uncalled.
using Prefetcher = void (*)(const void* object, unsigned depth);

template <auto kMethod, class Object>
void prefetcher(const void* object, unsigned depth) {
  (static_cast<const Object*>(object)->*kMethod)(depth);
}

/// Runs `act` on each item. A long list is of a network too large for the caches, and then `load`
/// gets each item at each depth in turn, a few items ahead.
template <class Item, class Load, class Act>
void for_each_prefetched(std::vector<Item>& items, const Load& load, const Act& act) {
  constexpr std::size_t kLongList = 24;
  constexpr unsigned kDepths = 4;
  constexpr std::size_t kGap = 2;
  const std::size_t count = items.size();
  for (std::size_t index = 0; index < count; ++index) {
    if (count >= kLongList) {
#pragma GCC unroll 4
      for (unsigned depth = 0; depth < kDepths; ++depth) {
        const std::size_t coming = index + (kDepths - depth) * kGap;
        if (coming < count) load(items[coming], depth);
      }
    }
    act(items[index]);
  }
}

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
