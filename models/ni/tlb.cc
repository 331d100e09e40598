#include "models/ni/tlb.h"

namespace apevp {
namespace {

using regs::Status;

constexpr Field kTagProcess{0, 8};
constexpr unsigned kTagPage = 16;

std::uint64_t tag_of(std::uint32_t process, std::uint64_t address, unsigned page_log2) {
  return address >> page_log2 << kTagPage | page_log2 << kTagProcess.width | process;
}

}  // namespace

unsigned Region::page_log2() const {
  return memory() == regs::MemoryKind::kHost ? regs::kHostPageLog2 : regs::kGpuPageLog2;
}

std::uint64_t Region::page_slot(std::uint64_t address) const {
  return entry_.get(regs::region::kFirstPage) + (address >> page_log2()) -
         (range().offset >> page_log2());
}

Status Region::check(std::uint32_t key, Use use, std::uint64_t address,
                     std::uint64_t length) const {
  namespace field = regs::region;
  if (key != entry_.get(field::kKey)) return Status::kBadKey;
  if (entry_.test(field::kRevoked)) return Status::kRevoked;
  if (!range().holds(address, length)) return Status::kOverrun;
  if (use == Use::kLocalRead) return Status::kOk;
  const Field right = use == Use::kLocalWrite   ? field::kLocalWrite
                      : use == Use::kRemoteRead ? field::kRemoteRead
                                                : field::kRemoteWrite;
  return entry_.test(right) ? Status::kOk : Status::kDenied;
}

const PageMapping* Tlb::find(std::uint32_t process, std::uint64_t address) {
  for (const unsigned page_log2 : {regs::kHostPageLog2, regs::kGpuPageLog2}) {
    const auto found = by_tag_.find(tag_of(process, address, page_log2));
    if (found == by_tag_.end() || !found->second->mapping.region.holds(address)) continue;
    by_recency_.splice(by_recency_.begin(), by_recency_, found->second);
    return &found->second->mapping;
  }
  return nullptr;
}

void Tlb::insert(std::uint32_t process, std::uint64_t address, const PageMapping& mapping) {
  const std::uint64_t tag = tag_of(process, address, mapping.region.page_log2());
  if (const auto old = by_tag_.find(tag); old != by_tag_.end()) by_recency_.erase(old->second);
  by_recency_.push_front({tag, mapping});
  by_tag_[tag] = by_recency_.begin();
  if (by_recency_.size() <= capacity_) return;
  by_tag_.erase(by_recency_.back().tag);
  by_recency_.pop_back();
}

void Tlb::invalidate(std::uint32_t region_index) {
  by_recency_.remove_if([&](const Entry& entry) {
    return entry.mapping.region_index == region_index && by_tag_.erase(entry.tag) != 0;
  });
}

void Tlb::clear() {
  by_tag_.clear();
  by_recency_.clear();
}

std::vector<Tlb::Page> Tlb::pages() const {
  std::vector<Page> pages;
  for (const auto& [tag, mapping] : by_recency_) {
    pages.push_back({kTagProcess.get(tag), tag >> kTagPage << mapping.region.page_log2(), mapping});
  }
  return pages;
}

}  // namespace apevp
