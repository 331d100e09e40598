#pragma once

#include <array>
#include <cstdint>
#include <utility>

namespace apevp {

/// A queue that seldom holds more than `kInline` items, and then keeps them in its owner's cache
/// lines. An item that has been taken is left moved-from. Pushing may move the items.
template <class Item, std::uint32_t kInline>
class ShortFifo {
  static_assert(kInline != 0 && (kInline & (kInline - 1)) == 0);

 public:
  ShortFifo() = default;
  ShortFifo(const ShortFifo&) = delete;
  ShortFifo& operator=(const ShortFifo&) = delete;
  ~ShortFifo() { release(); }

  bool empty() const { return size_ == 0; }
  std::uint32_t size() const { return size_; }
  Item& operator[](std::uint32_t index) { return items_[(first_ + index) & mask_]; }
  Item& front() { return items_[first_]; }
  Item& back() { return (*this)[size_ - 1]; }

  Item& push(Item&& item) {
    if (size_ > mask_) grow();
    return (*this)[size_++] = std::move(item);
  }
  Item pop() {
    Item item = std::move(front());
    // Starting over keeps a short queue in the same line.
    first_ = --size_ == 0 ? 0 : (first_ + 1) & mask_;
    return item;
  }
  Item pop_back() { return std::move((*this)[--size_]); }

 private:
  [[gnu::noinline]] void grow() {
    auto* const larger = new Item[std::size_t{2} * size_];
    for (std::uint32_t index = 0; index < size_; ++index) larger[index] = std::move((*this)[index]);
    release();
    items_ = larger;
    first_ = 0;
    mask_ = 2 * size_ - 1;
  }
  void release() {
    if (mask_ >= kInline) delete[] items_;
  }

  Item* items_ = inline_.data();
  std::uint32_t first_ = 0;
  std::uint32_t size_ = 0;
  std::uint32_t mask_ = kInline - 1;
  std::array<Item, kInline> inline_{};
};

}  // namespace apevp
