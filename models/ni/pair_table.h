#pragma once

#include <utility>
#include <vector>

#include "models/ni/pair_sequence.h"

namespace apevp {

/// A node's sequence numbers, by the address of the other node, made on first use. Open addressing
/// takes one cache miss and 16 B or so per peer; std::unordered_map takes three, and 40 B.
class PairTable {
 public:
  /// The reference holds until the next call.
  PairSequence& operator[](std::uint32_t address) {
    if (4 * used_ >= 3 * entries_.size()) grow();
    Entry& entry = find(address);
    if (std::exchange(entry.key, address + 1) == 0) ++used_;
    return entry.pair;
  }

 private:
  struct Entry {
    /// The address plus 1, or 0 if free.
    std::uint32_t key = 0;
    PairSequence pair;
  };

  Entry& find(std::uint32_t address) {
    const std::size_t mask = entries_.size() - 1;
    std::size_t index = address * std::uint64_t{0x9E3779B97F4A7C15} >> 40 & mask;
    while (entries_[index].key != address + 1 && entries_[index].key != 0)
      index = (index + 1) & mask;
    return entries_[index];
  }
  void grow() {
    const std::size_t size = entries_.empty() ? 8 : 2 * entries_.size();
    for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(size))) {
      if (entry.key != 0) find(entry.key - 1) = entry;
    }
  }

  std::vector<Entry> entries_;
  std::size_t used_ = 0;
};

}  // namespace apevp
