#pragma once

#include <array>
#include <cstddef>
#include <memory>

namespace apevp {

/// Memory for an array whose length is a setting. Up to `kInline` items lie in their owner, so that
/// reaching them follows no pointer out of it. The owner keeps the address among its busiest
/// fields.
template <class Item, std::size_t kInline>
class InlineStorage {
 public:
  InlineStorage() = default;
  InlineStorage(const InlineStorage&) = delete;
  InlineStorage& operator=(const InlineStorage&) = delete;

  /// Call it once.
  Item* allocate(std::size_t count) {
    if (count <= kInline) return inline_.data();
    larger_ = std::make_unique<Item[]>(count);
    return larger_.get();
  }
  /// Where an item is, if the array is short enough. It reads nothing, and is for prefetching.
  const Item* likely(std::size_t index) const { return inline_.data() + index % kInline; }

 private:
  std::array<Item, kInline> inline_{};
  std::unique_ptr<Item[]> larger_;
};

}  // namespace apevp
