#include "platforms/native/node_heap.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

namespace apevp {
namespace {

using Verdict = NodeHeap::Verdict;

constexpr std::size_t kLarge = std::size_t{1} << 20;

class Heap : public testing::TestWithParam<bool> {
 protected:
  char* allocate(std::size_t size, std::size_t alignment = 1, bool zeroed = false) {
    return static_cast<char*>(heap.allocate(size, alignment, zeroed));
  }

  NodeHeap heap{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(OwnAndMalloc, Heap, testing::Bool());

TEST_P(Heap, BlocksAreAlignedAndApart) {
  std::vector<std::pair<char*, std::size_t>> blocks;
  for (std::size_t alignment = 1; alignment <= 2 * kLarge; alignment *= 8) {
    for (const std::size_t size : {1, 16, 17, 4097, 128 << 10, (128 << 10) + 1, 1 << 20}) {
      char* block = allocate(size, alignment);
      ASSERT_NE(block, nullptr);
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block) % std::max<std::size_t>(alignment, 16), 0U);
      EXPECT_EQ(heap.size_of(block), size);
      std::memset(block, 1, size);
      blocks.emplace_back(block, size);
    }
  }
  std::sort(blocks.begin(), blocks.end());
  for (std::size_t index = 1; index < blocks.size(); ++index) {
    EXPECT_LE(blocks[index - 1].first + blocks[index - 1].second, blocks[index].first);
  }
}

TEST_P(Heap, AUsedBlockIsZeroedOnRequest) {
  for (const std::size_t size : {std::size_t{100}, kLarge}) {
    ASSERT_EQ(heap.release(std::memset(allocate(size), 1, size)), Verdict::kDone);
    const char* block = allocate(size, 1, true);
    EXPECT_EQ(static_cast<std::size_t>(std::count(block, block + size, 0)), size);
  }
}

TEST_P(Heap, EmptyBlocksDifferAndImpossibleOnesAreNull) {
  EXPECT_NE(allocate(0), allocate(0));
  EXPECT_EQ(allocate(SIZE_MAX), nullptr);
  EXPECT_EQ(allocate(1, std::size_t{1} << 63), nullptr);
}

TEST_P(Heap, OtherMemoryIsLeftAlone) {
  char outside = 0;
  allocate(1);
  EXPECT_EQ(heap.release(&outside), Verdict::kNotOurs);
  EXPECT_EQ(heap.pin(&outside, 1), Verdict::kNotOurs);
  EXPECT_EQ(heap.size_of(&outside), 0U);
}

TEST_P(Heap, APinMustLieWithinItsBlock) {
  char* block = allocate(100);
  EXPECT_EQ(heap.pin(block + 1, 100), Verdict::kInvalid);
  EXPECT_EQ(heap.pin(block + 1, 99), Verdict::kDone);
}

TEST_P(Heap, APinnedBlockOutlivesItsRelease) {
  char* block = allocate(kLarge);
  ASSERT_EQ(heap.pin(block, 1), Verdict::kDone);
  ASSERT_EQ(heap.pin(block + 1, 1), Verdict::kDone);
  EXPECT_EQ(heap.release(block), Verdict::kDone);
  EXPECT_EQ(heap.release(block), Verdict::kInvalid);
  EXPECT_EQ(heap.pin(block, 1), Verdict::kInvalid);
  EXPECT_EQ(heap.size_of(block), 0U);
  heap.unpin(block);
  block[kLarge - 1] = 1;
  EXPECT_NE(allocate(kLarge), block);
  heap.unpin(block + 1);
  EXPECT_EQ(heap.pin(block, 1), Verdict::kNotOurs);
}

TEST(OwnHeap, ASecondOrMisplacedReleaseIsInvalid) {
  NodeHeap heap(false);
  char* block = static_cast<char*>(heap.allocate(100, 1, false));
  EXPECT_EQ(heap.release(block + 1), Verdict::kInvalid);
  EXPECT_EQ(heap.release(block), Verdict::kDone);
  EXPECT_EQ(heap.release(block), Verdict::kInvalid);
  EXPECT_EQ(heap.pin(block, 1), Verdict::kInvalid);
  EXPECT_EQ(heap.allocate(100, 1, false), block);
}

TEST(OwnHeap, PinningPopulatesLargeBlocksWithinAnAllowance) {
  NodeHeap heap(false, SIZE_MAX, kLarge);
  const auto pinning_populates = [&](void* block) {
    EXPECT_EQ(heap.pin(block, kLarge), Verdict::kDone);
    unsigned char resident = 0;
    EXPECT_EQ(mincore(block, 1, &resident), 0);
    return (resident & 1) != 0;
  };
  void* first = heap.allocate(kLarge, 1, true);
  EXPECT_TRUE(pinning_populates(first));
  EXPECT_FALSE(pinning_populates(heap.allocate(kLarge, 1, true)));
  heap.unpin(first);
  heap.release(first);
  EXPECT_TRUE(pinning_populates(heap.allocate(kLarge, 1, true)));
}

TEST(OwnHeap, WritingPastALargeBlockFaults) {
  NodeHeap heap(false);
  volatile char* block = static_cast<char*>(heap.allocate(kLarge, 1, false));
  EXPECT_EXIT(block[kLarge] = 1, testing::KilledBySignal(SIGSEGV), "");
}

TEST(OwnHeap, BlocksBeyondItsGuardsShareMappingsAndAFreedGuardIsReused) {
  const auto mappings = [] {
    std::ifstream maps("/proc/self/maps");
    return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
  };
  NodeHeap heap(false, 1);
  void* guarded = heap.allocate(kLarge, 1, false);
  const auto before = mappings();
  for (int block = 0; block < 200; ++block) {
    *static_cast<char*>(heap.allocate(kLarge, 1 << 16, false)) = 1;
  }
  EXPECT_LT(mappings(), before + 20);
  heap.release(guarded);
  volatile char* block = static_cast<char*>(heap.allocate(kLarge, 1, false));
  EXPECT_EXIT(block[kLarge] = 1, testing::KilledBySignal(SIGSEGV), "");
}

}  // namespace
}  // namespace apevp
