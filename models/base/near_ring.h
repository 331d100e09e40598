#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace apevp {

/// A priority queue for items that lie near ahead and seldom share a key, as the events of a few
/// nodes do. It sorts by position on a ring of slots and finds the next in a bitmap, so that it has
/// none of a heap's unpredictable branches. It holds at most one item of a key.
template <class Item>
class NearRing {
 public:
  using Key = std::uint64_t;
  static constexpr Key kNoKey = std::numeric_limits<Key>::max();

  /// Returns false, and leaves the item out, if its key is taken, too far ahead or finds no room.
  /// `present` is where an empty ring starts: keys before it may be refused too.
  bool add(Key key, Item item, Key present) {
    if (first_key_ == kNoKey) start_at(present);
    if (key - start_ >= kSlots * kKeysPerSlot) return false;
    if (free_ == kEnd && !grow()) return false;
    const unsigned slot = slot_of(key);
    Index* link = &slots_[slot];
    for (unsigned passed = 0; entries_[*link].key < key; link = &entries_[*link].next) {
      if (++passed == kCrowd) return false;
    }
    if (entries_[*link].key == key) return false;
    Entry& entry = entries_[free_];
    entry.key = key;
    entry.item = item;
    const Index following = std::exchange(*link, free_);
    free_ = std::exchange(entry.next, following);
    used_slots_[slot / kBits] |= Bits{1} << slot % kBits;
    used_words_ |= Bits{1} << slot / kBits;
    first_key_ = std::min(first_key_, key);
    return true;
  }

  /// The least key, or kNoKey.
  Key first_key() const { return first_key_; }

  Item take_first() {
    start_at(first_key_);
    const unsigned slot = slot_of(first_key_);
    const unsigned word = slot / kBits;
    Entry& entry = entries_[slots_[slot]];
    const Index next = std::exchange(entry.next, free_);
    free_ = std::exchange(slots_[slot], next);
    used_slots_[word] &= ~(Bits{next == kEnd} << slot % kBits);
    used_words_ &= ~(Bits{used_slots_[word] == 0} << word);

    const Bits words_ahead = used_words_ >> word | used_words_ << -word % kBits;
    const unsigned first_word = (word + lowest(words_ahead)) % kBits;
    first_key_ = entries_[slots_[first_word * kBits + lowest(used_slots_[first_word])]].key;
    return entry.item;
  }

 private:
  using Bits = std::uint64_t;
  using Index = std::uint16_t;
  /// Ends every list, with a key that comes after all others.
  static constexpr Index kEnd = 0;
  static constexpr unsigned kBits = 64;
  static constexpr unsigned kSlots = kBits * kBits;
  /// About a nanosecond of the scheduler's keys, which makes the ring 4 us long.
  static constexpr Key kKeysPerSlot = 8192;
  static constexpr unsigned kCrowd = 4;

  struct Entry {
    Key key = kNoKey;
    Item item{};
    /// In its slot, by key, or among the free ones.
    Index next = kEnd;
  };

  static unsigned slot_of(Key key) { return key / kKeysPerSlot % kSlots; }
  /// Any position will do for no bits, since every slot then holds kEnd.
  static unsigned lowest(Bits bits) { return __builtin_ctzll(bits | Bits{1} << (kBits - 1)); }
  /// The ring starts with a word of the bitmap, so that no word holds both of its ends.
  void start_at(Key key) { start_ = key - key % (kBits * kKeysPerSlot); }

  [[gnu::noinline]] bool grow() {
    if (entries_.size() > std::numeric_limits<Index>::max()) return false;
    free_ = static_cast<Index>(entries_.size());
    entries_.emplace_back();
    return true;
  }

  Key first_key_ = kNoKey;
  Key start_ = 0;
  std::vector<Entry> entries_ = std::vector<Entry>(1);
  Index free_ = kEnd;
  Bits used_words_ = 0;
  std::array<Bits, kBits> used_slots_{};
  std::array<Index, kSlots> slots_{};
};

}  // namespace apevp
