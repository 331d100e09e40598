#include "models/ni/tlb.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

namespace apevp::test {
namespace {

namespace field = regs::region;
using regs::MemoryKind;
using regs::Status;
using Use = Region::Use;

constexpr std::uint64_t kBase = 0x7000'0000'0000;
constexpr std::uint64_t kHostPage = 0x1000;
constexpr std::uint64_t kGpuPage = 0x10000;
constexpr std::uint32_t kKey = 0xC0FFEE;

regs::Region entry_of(std::uint64_t base, std::uint64_t length) {
  return regs::Region{}.set(field::kBase, base).set(field::kLength, length).set(field::kKey, kKey);
}

PageMapping mapping(std::uint64_t bus_page, std::uint32_t index = 0,
                    MemoryKind memory = MemoryKind::kHost) {
  return {bus_page, index, Region(entry_of(kBase, 16 * kGpuPage).set(field::kMemory, memory))};
}

/// 0 on a miss.
std::uint64_t look_up(Tlb& tlb, std::uint64_t address, std::uint32_t process = 0) {
  const PageMapping* found = tlb.find(process, address);
  return found != nullptr ? found->bus_page : 0;
}

TEST(Region, EachRightAllowsOnlyItsOwnUse) {
  const std::array<std::pair<Field, Use>, 3> rights{{{field::kLocalWrite, Use::kLocalWrite},
                                                     {field::kRemoteRead, Use::kRemoteRead},
                                                     {field::kRemoteWrite, Use::kRemoteWrite}}};
  for (const auto& [right, allowed] : rights) {
    const Region region(entry_of(kBase, 8).set(right, true));
    for (const auto& [unused, use] : rights) {
      EXPECT_EQ(region.check(kKey, use, kBase, 8), use == allowed ? Status::kOk : Status::kDenied);
    }
    EXPECT_EQ(region.check(kKey, Use::kLocalRead, kBase, 8), Status::kOk);
  }
}

TEST(Region, AWrongKeyLearnsNothingElse) {
  const Region revoked(entry_of(kBase, 8).set(field::kRevoked, true));
  EXPECT_EQ(revoked.check(kKey + 1, Use::kRemoteWrite, kBase, 9), Status::kBadKey);
  EXPECT_EQ(revoked.check(kKey, Use::kRemoteWrite, kBase, 9), Status::kRevoked);
  EXPECT_EQ(Region(entry_of(kBase, 8)).check(kKey, Use::kRemoteWrite, kBase, 9), Status::kOverrun);
}

TEST(Region, AllowsExactlyTheRangesInsideIt) {
  const Region region(entry_of(kBase + 2, 4));
  for (std::uint64_t start = 0; start < 8; ++start) {
    for (std::uint64_t length = 1; length < 8; ++length) {
      EXPECT_EQ(region.check(kKey, Use::kLocalRead, kBase + start, length),
                start >= 2 && start + length <= 6 ? Status::kOk : Status::kOverrun);
    }
  }
  EXPECT_EQ(region.check(kKey, Use::kLocalRead, kBase + 3, ~std::uint64_t{0}), Status::kOverrun);
}

TEST(Tlb, AnEntryCoversOnePageOfItsMemory) {
  for (const auto& [memory, page] :
       {std::pair{MemoryKind::kHost, kHostPage}, std::pair{MemoryKind::kGpuBar, kGpuPage},
        std::pair{MemoryKind::kGpuPeer, kGpuPage}}) {
    Tlb tlb(4);
    tlb.insert(0, kBase + page + 5, mapping(1, 0, memory));
    EXPECT_EQ(look_up(tlb, kBase + page - 1), 0U);
    EXPECT_EQ(look_up(tlb, kBase + page), 1U);
    EXPECT_EQ(look_up(tlb, kBase + 2 * page - 1), 1U);
    EXPECT_EQ(look_up(tlb, kBase + 2 * page), 0U);
  }
}

TEST(Tlb, APageCachedForOneBufferMissesForItsNeighbour) {
  Tlb tlb(4);
  tlb.insert(0, kBase, {1, 0, Region(entry_of(kBase, 512))});
  EXPECT_EQ(look_up(tlb, kBase + 511), 1U);
  EXPECT_EQ(look_up(tlb, kBase + 512), 0U);
}

TEST(Tlb, WithNoEntriesHoldsNothing) {
  Tlb tlb(0);
  tlb.insert(0, kBase, mapping(1));
  EXPECT_EQ(look_up(tlb, kBase), 0U);
}

TEST(Tlb, EvictsTheLeastRecentlyUsed) {
  Tlb tlb(2);
  tlb.insert(0, kBase, mapping(1));
  tlb.insert(0, kBase + kHostPage, mapping(2));
  EXPECT_EQ(look_up(tlb, kBase), 1U);
  tlb.insert(0, kBase + 2 * kHostPage, mapping(3));
  EXPECT_EQ(look_up(tlb, kBase + kHostPage), 0U);
  EXPECT_EQ(look_up(tlb, kBase), 1U);
  EXPECT_EQ(look_up(tlb, kBase + 2 * kHostPage), 3U);
  tlb.clear();
  EXPECT_EQ(look_up(tlb, kBase), 0U);
}

RC_GTEST_PROP(Tlb, BehavesAsAListInOrderOfUse, ()) {
  const auto draw = [](std::uint32_t end) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, end));
  };
  struct Line {
    std::uint32_t process, page, region;
    std::uint64_t bus_page;
  };
  const std::uint32_t capacity = draw(6);
  Tlb tlb(capacity);
  std::list<Line> lines;
  for (std::uint64_t step = 1; step <= 60; ++step) {
    const Line line{draw(2), draw(4), draw(3), step};
    const std::uint64_t address = kBase + line.page * kHostPage + draw(kHostPage);
    const auto held = std::find_if(lines.begin(), lines.end(), [&](const Line& other) {
      return other.process == line.process && other.page == line.page;
    });
    const std::uint32_t action = draw(8);
    if (action == 0) {
      tlb.invalidate(line.region);
      lines.remove_if([&](const Line& other) { return other.region == line.region; });
    } else if (action < 4) {
      tlb.insert(line.process, address, mapping(line.bus_page, line.region));
      if (held != lines.end()) lines.erase(held);
      lines.push_front(line);
      if (lines.size() > capacity) lines.pop_back();
    } else {
      const std::uint64_t expected = held != lines.end() ? held->bus_page : 0;
      RC_ASSERT(look_up(tlb, address, line.process) == expected);
      if (held != lines.end()) lines.splice(lines.begin(), lines, held);
    }
  }
}

}  // namespace
}  // namespace apevp::test
