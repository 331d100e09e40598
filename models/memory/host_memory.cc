#include "models/memory/host_memory.h"

#include <cstring>

#include "models/base/pieces.h"
#include "models/base/scheduler.h"
#include "models/bus/address_map.h"

namespace apevp {

using address_map::kContiguousPages;
using address_map::kScatteredPages;

namespace {

// A burst is too short, and the next too long in coming, for the processor to see a stream in them.
void prefetch_next_burst(const std::uint8_t* bytes, std::uint64_t length) {
  for (std::uint64_t offset = length; offset < 2 * length; offset += kCacheLine) {
    prefetch<kCacheLine>(bytes + offset);
  }
}

}  // namespace

HostMemory::HostMemory(const sc_core::sc_module_name& name, Time latency)
    : sc_module(name),
      socket(
          "socket", [this](BusAccess& access) { return serve(access); },
          [this](std::uint64_t address, tlm::tlm_dmi& dmi) { return grant_dmi(address, dmi); }),
      latency_(latency) {}

std::optional<std::uint64_t> HostMemory::map_page(std::uint8_t* bytes, std::uint32_t length,
                                                  bool writable) {
  // An odd stride visits every slot once before it repeats. Odd pages stay empty.
  constexpr std::uint64_t kSlots = kScatteredPages.size / kPageBytes / 2;
  constexpr std::uint64_t kStride = 0x4F1BBD;
  for (std::uint64_t tries = 0; tries < kSlots; ++tries) {
    const std::uint64_t slot = ++scattered_count_ * kStride % kSlots;
    const std::uint64_t page = kScatteredPages.offset / kPageBytes + 2 * slot;
    if (pages_.try_emplace(page, Page{bytes, length, writable}).second) return page * kPageBytes;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> HostMemory::map_contiguous(std::uint8_t* bytes, std::uint64_t length) {
  const std::uint64_t span = (divide_up(length, kPageBytes) + 1) * kPageBytes;  // with a guard page
  for (std::uint64_t tried = 0; tried + span <= kContiguousPages.size; tried += span) {
    if (next_contiguous_ + span > kContiguousPages.size) next_contiguous_ = 0;
    const std::uint64_t address = kContiguousPages.offset + next_contiguous_;
    next_contiguous_ += span;
    const auto is_free = [this](const Piece& piece) { return pages_.count(piece.page) == 0; };
    if (!for_each_piece(address, span, kPageBytes, is_free)) continue;
    for_each_piece(address, length, kPageBytes, [&](const Piece& piece) {
      pages_[piece.page] = {bytes + piece.done, static_cast<std::uint32_t>(piece.length), true};
      return true;
    });
    return address;
  }
  return std::nullopt;
}

void HostMemory::unmap(std::uint64_t address, std::uint64_t length) {
  last_found_ = nullptr;
  for_each_piece(address, length, kPageBytes, [this](const Piece& piece) {
    pages_.erase(piece.page);
    return true;
  });
  if (socket.size() > 0) socket->invalidate_direct_mem_ptr(address, address + length - 1);
}

const HostMemory::Page* HostMemory::find(std::uint64_t page) {
  if (last_found_ == nullptr || last_found_->first != page) {
    const auto found = pages_.find(page);
    if (found == pages_.end()) return nullptr;
    last_found_ = &*found;
  }
  return &last_found_->second;
}

bool HostMemory::serve(BusAccess& access) {
  access.delay = latency_;
  return for_each_piece(access.address, access.length, kPageBytes, [&](const Piece& piece) {
    const Page* page = find(piece.page);
    const bool mapped = page != nullptr && piece.offset + piece.length <= page->length;
    if (!mapped || (access.write && !page->writable)) {
      if (!access.debug) {
        log_.warn("DMA {} {:#x}, which is {}", access.write ? "to" : "from",
                  access.address + piece.done, mapped ? "mapped read-only" : "not mapped");
      }
      return false;
    }
    std::uint8_t* bytes = page->bytes + piece.offset;
    prefetch_next_burst(bytes, piece.length);
    std::uint8_t* to = access.write ? bytes : access.data + piece.done;
    const std::uint8_t* from = access.write ? access.data + piece.done : bytes;
    if (!copy) {
      std::memcpy(to, from, piece.length);
    } else if (!copy(access, access.address + piece.done, to, from, piece.length)) {
      return false;
    }
    if (access.write && on_write) on_write(bytes, piece.length);
    return true;
  });
}

bool HostMemory::grant_dmi(std::uint64_t address, tlm::tlm_dmi& dmi) const {
  const auto found = pages_.find(address / kPageBytes);
  dmi.set_start_address(address);
  dmi.set_end_address(address);
  if (found == pages_.end() || address % kPageBytes >= found->second.length) return false;
  const Page& page = found->second;
  dmi.set_dmi_ptr(page.bytes);
  dmi.set_start_address(found->first * kPageBytes);
  dmi.set_end_address(found->first * kPageBytes + page.length - 1);
  dmi.set_granted_access(page.writable ? tlm::tlm_dmi::DMI_ACCESS_READ_WRITE
                                       : tlm::tlm_dmi::DMI_ACCESS_READ);
  dmi.set_read_latency(Scheduler::to_kernel(latency_));
  dmi.set_write_latency(Scheduler::to_kernel(latency_));
  return true;
}

}  // namespace apevp
