#include "models/base/timing_wheel.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace apevp {
namespace {

template <class Event>
void push_heap(std::vector<Event>& heap, const Event& event) {
  heap.push_back(event);
  std::push_heap(heap.begin(), heap.end(), std::greater<>());
}

template <class Event>
Event pop_heap(std::vector<Event>& heap) {
  std::pop_heap(heap.begin(), heap.end(), std::greater<>());
  const Event event = heap.back();
  heap.pop_back();
  return event;
}

}  // namespace

void TimingWheel::push(Time time, Phase phase, Callback callback) {
  const Event event{time << kPhaseBits | static_cast<unsigned>(phase), pushed_++, callback};
  const std::uint64_t number = time >> kSlotTimeBits;
  if (number <= open_) return push_heap(late_, event);
  if (number - open_ >= kSlots) return push_heap(far_, event);
  const std::uint64_t index = number % kSlots;
  Slot& slot = ring_[index];
  if (first_free_ == kNone) {
    first_free_ = static_cast<std::uint32_t>(pool_.size());
    pool_.push_back({event, kNone});
  }
  const std::uint32_t entry = first_free_;
  first_free_ = pool_[entry].next;
  pool_[entry] = {event, std::exchange(slot.newest, entry)};
  slot.first = std::min(slot.first, time);
  occupied_[index / 64] |= std::uint64_t{1} << index % 64;
  ++in_ring_;
}

bool TimingWheel::pop(Time now, Callback& callback) {
  if (cursor_ == sorted_.size() && late_.empty()) {
    if (open_ >= now >> kSlotTimeBits) return false;
    const Time next = next_future_time();
    if (next > now) return false;
    open_slot(next >> kSlotTimeBits);
  }
  const bool late = cursor_ == sorted_.size() || (!late_.empty() && late_[0] < sorted_[cursor_]);
  if ((late ? late_[0] : sorted_[cursor_]).time() > now) return false;
  callback = late ? pop_heap(late_).callback : sorted_[cursor_++].callback;
  return true;
}

Time TimingWheel::next_time() const {
  Time next = cursor_ < sorted_.size() ? sorted_[cursor_].time() : kNever;
  if (!late_.empty()) next = std::min(next, late_[0].time());
  return next != kNever ? next : next_future_time();
}

Time TimingWheel::next_future_time() const {
  const Time far = far_.empty() ? kNever : far_[0].time();
  if (in_ring_ == 0) return far;
  const std::uint64_t start = (open_ + 1) % kSlots;
  std::uint64_t word = start / 64;
  std::uint64_t bits = occupied_[word] & ~std::uint64_t{0} << start % 64;
  while (bits == 0) {
    word = (word + 1) % occupied_.size();
    bits = occupied_[word];
  }
  return std::min(far, ring_[word * 64 + static_cast<unsigned>(__builtin_ctzll(bits))].first);
}

void TimingWheel::open_slot(std::uint64_t number) {
  open_ = number;
  cursor_ = 0;
  sorted_.clear();
  const std::uint64_t index = number % kSlots;
  Slot& slot = ring_[index];
  while (slot.newest != kNone) {
    const std::uint32_t entry = slot.newest;
    slot.newest = pool_[entry].next;
    sorted_.push_back(pool_[entry].event);
    pool_[entry].next = std::exchange(first_free_, entry);
  }
  std::reverse(sorted_.begin(), sorted_.end());
  slot.first = kNever;
  occupied_[index / 64] &= ~(std::uint64_t{1} << index % 64);
  in_ring_ -= sorted_.size();
  while (!far_.empty() && far_[0].time() >> kSlotTimeBits == number) {
    sorted_.push_back(pop_heap(far_));
  }
  if (!std::is_sorted(sorted_.begin(), sorted_.end())) std::sort(sorted_.begin(), sorted_.end());
}

}  // namespace apevp
