#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/base/time.h"

namespace apevp {

/// Orders what happens at one instant, so that no result depends on who scheduled first.
enum class Phase : std::uint8_t { kArrival, kAction, kArbitration, kLaunch };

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

/// A priority queue of callbacks by time, then phase, then order of insertion.
/// Near events cost O(1) to insert; the few far ones go to a heap.
class TimingWheel {
 public:
  void push(Time time, Phase phase, Callback callback);
  /// Takes the first event if it is due by `now`. `now` must never decrease.
  bool pop(Time now, Callback& callback);
  /// The time of the first event, or kNever.
  Time next_time() const;

 private:
  struct Event {
    std::uint64_t key;  // time and phase
    std::uint64_t order;
    Callback callback;

    Time time() const { return key >> kPhaseBits; }
    bool operator<(const Event& other) const {
      return key != other.key ? key < other.key : order < other.order;
    }
    bool operator>(const Event& other) const { return other < *this; }
  };
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};
  /// Slots are lists in one pool, so memory follows the events pending and not the run's length.
  struct Entry {
    Event event;
    std::uint32_t next;
  };
  struct Slot {
    std::uint32_t newest = kNone;
    Time first = kNever;
  };

  static constexpr unsigned kPhaseBits = 2;
  static constexpr unsigned kSlotTimeBits = 10;
  static constexpr std::uint64_t kSlots = 4096;

  Time next_future_time() const;
  void open_slot(std::uint64_t number);

  // Events of slots up to `open_` are in `sorted_` or `late_`; the next kSlots - 1 slots are in
  // `ring_`; `far_` has those that were beyond the ring when they came.
  std::uint64_t open_ = 0;
  std::vector<Event> sorted_;
  std::size_t cursor_ = 0;
  std::vector<Event> late_;
  std::vector<Event> far_;
  std::vector<Slot> ring_ = std::vector<Slot>(kSlots);
  std::vector<Entry> pool_;
  std::uint32_t first_free_ = kNone;
  std::array<std::uint64_t, kSlots / 64> occupied_{};
  std::size_t in_ring_ = 0;
  std::uint64_t pushed_ = 0;
};

}  // namespace apevp
