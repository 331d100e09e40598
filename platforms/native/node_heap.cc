#include "platforms/native/node_heap.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace apevp {
namespace {

constexpr std::size_t kSmallestRoom = 16;
constexpr std::size_t kLargestCarved = std::size_t{128} << 10;
constexpr std::size_t kChunk = std::size_t{4} << 20;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kLargestBlock = std::size_t{1} << 46;

const auto kPage = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));

std::size_t padding(const char* memory, std::size_t alignment) {
  return -reinterpret_cast<std::uintptr_t>(memory) & (alignment - 1);
}

}  // namespace

NodeHeap::~NodeHeap() {
  for (const auto& [start, mapping] : mappings_) munmap(mapping.begin, mapping.end - mapping.begin);
  if (!use_malloc_) return;
  for (const auto& block : blocks_) std::free(block.first);
}

// The slack for alignment stays mapped, since a hole would keep neighbours apart.
char* NodeHeap::map(std::size_t length, std::size_t alignment) {
  const std::size_t slack = alignment > kPage ? alignment : 0;
  void* mapped = mmap(nullptr, length + kPage + slack, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  char* begin = static_cast<char*>(mapped);
  char* end = begin + length + kPage + slack;
  char* start = begin + padding(begin, alignment);
  const bool guarded =
      guards_left_ != 0 && mprotect(start + length, end - (start + length), PROT_NONE) == 0;
  if (guarded) --guards_left_;
  mappings_[start] = {begin, end, length, guarded};
  return start;
}

// Rooms are powers of two and aligned to their size, so any alignment up to that comes free.
char* NodeHeap::carve(std::size_t room) {
  if (padding(fresh_, room) + room > fresh_left_) {
    char* chunk = map(kChunk, kLargestCarved);
    if (chunk == nullptr) return nullptr;
    fresh_ = chunk;
    fresh_left_ = kChunk;
  }
  const std::size_t taken = padding(fresh_, room) + room;
  fresh_ += taken;
  fresh_left_ -= taken;
  return fresh_ - room;
}

void* NodeHeap::allocate(std::size_t size, std::size_t alignment, bool zeroed) {
  if (size > kLargestBlock || alignment > kLargestBlock) return nullptr;
  size = std::max<std::size_t>(size, 1);
  std::size_t room = std::max(kSmallestRoom, alignment);
  while (room < size) room *= 2;

  void* memory = nullptr;
  bool dirty = false;
  if (use_malloc_) {
    dirty = posix_memalign(&memory, std::max(alignment, kSmallestRoom), size) == 0;
  } else if (room > kLargestCarved) {
    room = std::max(kLargestCarved + kPage, (size + kPage - 1) / kPage * kPage);
    memory = map(room, alignment);
  } else if (std::vector<char*>& reusable = free_by_room_[room]; !reusable.empty()) {
    memory = reusable.back();
    reusable.pop_back();
    dirty = true;
  } else {
    memory = carve(room);
  }
  if (memory == nullptr) return nullptr;
  if (zeroed && dirty) std::memset(memory, 0, size);
  blocks_[static_cast<char*>(memory)] = {size, room};
  return memory;
}

NodeHeap::Verdict NodeHeap::release(void* memory) {
  const auto block = blocks_.find(static_cast<char*>(memory));
  if (block == blocks_.end()) {
    return in_mapping(static_cast<char*>(memory)) ? Verdict::kInvalid : Verdict::kNotOurs;
  }
  if (block->second.released) return Verdict::kInvalid;
  block->second.released = true;
  if (block->second.pins == 0) recycle(block);
  return Verdict::kDone;
}

std::size_t NodeHeap::size_of(const void* memory) const {
  const auto block = blocks_.find(static_cast<const char*>(memory));
  return block == blocks_.end() || block->second.released ? 0 : block->second.size;
}

NodeHeap::Verdict NodeHeap::pin(void* memory, std::size_t size) {
  char* start = static_cast<char*>(memory);
  const auto block = block_holding(start);
  if (block == blocks_.end()) return in_mapping(start) ? Verdict::kInvalid : Verdict::kNotOurs;
  const auto available = static_cast<std::size_t>(block->first + block->second.size - start);
  if (block->second.released || size > available) return Verdict::kInvalid;
  ++block->second.pins;
  if (size == block->second.size) populate(start, block->second);
  return Verdict::kDone;
}

// Both are advice. Where the kernel refuses it, the pages come by faults.
void NodeHeap::populate(char* memory, Block& block) {
  const bool has_own_mapping = !use_malloc_ && block.room > kLargestCarved;
  if (!has_own_mapping || block.populated || block.room > eager_bytes_left_) return;
  block.populated = true;
  eager_bytes_left_ -= block.room;
  if (block.room >= kHugePage) madvise(memory, block.room, MADV_HUGEPAGE);
  madvise(memory, block.room, MADV_POPULATE_WRITE);
}

void NodeHeap::unpin(void* memory) {
  const auto block = block_holding(static_cast<char*>(memory));
  if (block != blocks_.end() && --block->second.pins == 0 && block->second.released) recycle(block);
}

NodeHeap::Blocks::iterator NodeHeap::block_holding(char* memory) {
  auto block = blocks_.upper_bound(memory);
  if (block == blocks_.begin()) return blocks_.end();
  --block;
  return memory < block->first + block->second.size ? block : blocks_.end();
}

bool NodeHeap::in_mapping(char* memory) const {
  auto mapping = mappings_.upper_bound(memory);
  if (mapping == mappings_.begin()) return false;
  --mapping;
  return memory < mapping->first + mapping->second.length;
}

void NodeHeap::recycle(Blocks::iterator block) {
  char* memory = block->first;
  const std::size_t room = block->second.room;
  if (block->second.populated) eager_bytes_left_ += room;
  blocks_.erase(block);
  if (use_malloc_) {
    std::free(memory);
  } else if (room > kLargestCarved) {
    const Mapping mapping = mappings_.extract(memory).mapped();
    munmap(mapping.begin, mapping.end - mapping.begin);
    if (mapping.guarded) ++guards_left_;
  } else {
    free_by_room_[room].push_back(memory);
  }
}

}  // namespace apevp
