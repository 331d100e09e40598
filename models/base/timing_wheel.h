#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

namespace apevp {

/// A priority queue for items that share few keys, as the events of clocked hardware do. The items
/// of one key are a batch, in order of insertion. A key hashes to its slot on the wheel, so an item
/// costs O(1) however far ahead it lies, and only batches are ever sorted.
template <class Item>
class TimingWheel {
 public:
  using Key = std::uint64_t;
  static constexpr Key kNoKey = std::numeric_limits<Key>::max();

  /// Null if the key has no batch.
  std::vector<Item>* find(Key key) {
    for (Batch* batch = slot(key); batch != nullptr; batch = batch->next) {
      if (batch->key == key) return &batch->items;
    }
    return nullptr;
  }
  /// Append to it at once. It is empty only if the key is new.
  std::vector<Item>& batch(Key key) {
    std::vector<Item>* items = find(key);
    return items != nullptr ? *items : open(key);
  }

  /// The least key, or kNoKey.
  Key first_key() const { return first_key_; }

  /// Swaps the first batch into `items`, whose memory will serve a later one.
  void take_first(std::vector<Item>& items) {
    std::pop_heap(order_.begin(), order_.end(), std::greater<>());
    Batch& batch = *order_.back().second;
    order_.pop_back();
    first_key_ = order_.empty() ? kNoKey : order_.front().first;
    Batch** link = &slot(batch.key);
    while (*link != &batch) link = &(*link)->next;
    *link = std::exchange(batch.next, free_);
    free_ = &batch;
    // Or in time every batch would hold as much memory as the largest has ever needed.
    if (items.capacity() > kSlack * (items.size() + kSlack)) items = std::vector<Item>();
    items.clear();
    items.swap(batch.items);
  }

 private:
  struct Batch {
    Key key = 0;
    /// In its slot, or among the free ones.
    Batch* next = nullptr;
    std::vector<Item> items;
  };
  static constexpr std::size_t kSlack = 16;
  static constexpr unsigned kFirstSlotBits = 8;

  Batch*& slot(Key key) { return slots_[key * 0x9E3779B97F4A7C15 >> shift_]; }

  [[gnu::noinline]] std::vector<Item>& open(Key key) {
    if (2 * order_.size() >= slots_.size()) grow();
    Batch& batch = free_ != nullptr ? *std::exchange(free_, free_->next) : batches_.emplace_back();
    batch.key = key;
    batch.next = std::exchange(slot(key), &batch);
    order_.emplace_back(key, &batch);
    std::push_heap(order_.begin(), order_.end(), std::greater<>());
    first_key_ = order_.front().first;
    return batch.items;
  }

  void grow() {
    slots_.assign(2 * slots_.size(), nullptr);
    --shift_;
    for (const auto& [key, batch] : order_) batch->next = std::exchange(slot(key), batch);
  }

  std::vector<Batch*> slots_ = std::vector<Batch*>(std::size_t{1} << kFirstSlotBits);
  unsigned shift_ = 64 - kFirstSlotBits;
  Key first_key_ = kNoKey;
  std::vector<std::pair<Key, Batch*>> order_;
  Batch* free_ = nullptr;
  std::deque<Batch> batches_;
};

}  // namespace apevp
