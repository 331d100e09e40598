#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace apevp {

/// The heap of one native program. Its records are kept apart from its blocks, and its blocks apart
/// from the simulator's, so a program that overruns one harms only itself.
class NodeHeap {
 public:
  enum class Verdict : std::uint8_t { kDone, kNotOurs, kInvalid };

  /// With `use_malloc`, blocks come from the C library, where a sanitizer can watch them.
  /// Otherwise up to `guards` of its mappings at a time end in a page that faults. The kernel joins
  /// the others to their neighbours, so they take little of the process's limit on mappings.
  /// Up to `eager_bytes` of large blocks at a time get all their pages when they are first pinned,
  /// which is cheaper than a fault for each, but costs memory if the program never uses them.
  explicit NodeHeap(bool use_malloc, std::size_t guards = SIZE_MAX, std::size_t eager_bytes = 0)
      : use_malloc_(use_malloc), guards_left_(guards), eager_bytes_left_(eager_bytes) {}
  NodeHeap(const NodeHeap&) = delete;
  NodeHeap& operator=(const NodeHeap&) = delete;
  ~NodeHeap();

  /// `alignment` is a power of two. Null when memory has run out.
  void* allocate(std::size_t size, std::size_t alignment, bool zeroed);
  /// A pinned block lives on until it is unpinned, as pinned pages do in a kernel.
  Verdict release(void* memory);
  /// 0 unless `memory` is the start of a live block.
  std::size_t size_of(const void* memory) const;

  /// kInvalid if the range starts in this heap but is not all within one live block.
  Verdict pin(void* memory, std::size_t size);
  void unpin(void* memory);

 private:
  struct Block {
    std::size_t size;
    /// Its size class, or the length of its own mapping.
    std::size_t room;
    std::size_t pins = 0;
    bool released = false;
    bool populated = false;
  };
  struct Mapping {
    /// All that was mapped, of which the heap uses `length` bytes from the start that keys it.
    char* begin;
    char* end;
    std::size_t length;
    bool guarded;
  };
  using Blocks = std::map<char*, Block, std::less<>>;

  char* map(std::size_t length, std::size_t alignment);
  char* carve(std::size_t room);
  void populate(char* memory, Block& block);
  Blocks::iterator block_holding(char* memory);
  bool in_mapping(char* memory) const;
  void recycle(Blocks::iterator block);

  bool use_malloc_;
  std::size_t guards_left_;
  std::size_t eager_bytes_left_;
  Blocks blocks_;
  std::map<char*, Mapping> mappings_;
  std::map<std::size_t, std::vector<char*>> free_by_room_;
  char* fresh_ = nullptr;
  std::size_t fresh_left_ = 0;
};

}  // namespace apevp
