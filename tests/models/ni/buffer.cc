#include "tests/models/ni/buffer.h"

namespace apevp::test {
namespace {

namespace command = regs::command;
namespace region = regs::region;
using regs::Opcode;

constexpr std::uint8_t kSentinel = 0xA5;
constexpr std::uint32_t kPageBytes = HostMemory::kPageBytes;
constexpr std::uint64_t kGpuPageBytes = std::uint64_t{1} << regs::kGpuPageLog2;

std::uint64_t gpu_register(RegisterId id) {
  return address_map::kGpuRegisters.offset + regs::kGpuRegisters[id.index].offset;
}

regs::Command addressed(Opcode opcode, std::uint32_t node, std::uint32_t process) {
  return regs::Command{}
      .set(command::kOpcode, opcode)
      .set(command::kDestination, node)
      .set(command::kTargetProcess, process);
}

regs::Command with_local(regs::Command entry, const Buffer& local) {
  return entry.set(command::kLocalAddress, local.address)
      .set(command::kLocalKey, local.key)
      .set(command::kLength, local.length);
}

regs::Command between(Opcode opcode, const Buffer& local, const Buffer& remote) {
  return with_local(addressed(opcode, remote.board.node, remote.process), local)
      .set(command::kRemoteAddress, remote.address)
      .set(command::kRemoteKey, remote.key);
}

}  // namespace

Buffer::Buffer(Board& owner, std::uint32_t bytes, std::uint32_t offset,
               std::uint32_t owning_process, regs::MemoryKind memory)
    : board(owner),
      process(owning_process),
      length(bytes),
      address((std::uint64_t{owner.regions_used + 1} << 32) + offset),
      key(0x1000 * (owner.node + 1) + owner.regions_used),
      slot_(owner.regions_used++) {
  memory == regs::MemoryKind::kHost ? map_host_pages(offset) : map_gpu_pages(offset);
  entry_.set(region::kBase, address)
      .set(region::kLength, length)
      .set(region::kProcess, process)
      .set(region::kKey, key)
      .set(region::kMemory, memory)
      .set(region::kFirstPage, board.pages_used);
  for (const Field flag :
       {region::kValid, region::kLocalWrite, region::kRemoteRead, region::kRemoteWrite}) {
    entry_.set(flag, true);
  }
  for (const std::uint64_t page : bus_pages_) {
    board.store(Board::kBar + regs::kNicPageTable.offset + 8 * board.pages_used++, page, 8);
  }
  write_entry();
  board.write(regs::translation::kRegionsUsed, board.regions_used);
  // The read flushes those posted writes.
  board.read(regs::translation::kRegionsUsed);
}

Buffer::~Buffer() {
  const Window inside{address % kPageBytes, length};
  std::size_t overwritten = 0;
  for (std::size_t i = 0; i < pages_.size(); ++i) {
    if (!inside.holds(i) && pages_[i] != kSentinel) ++overwritten;
  }
  EXPECT_EQ(overwritten, 0U) << "sentinels around " << std::hex << address;
  for (std::size_t page = 0; page < pages_.size() / kPageBytes; ++page) unmap_page(page);
}

void Buffer::map_host_pages(std::uint32_t offset) {
  // The spare page is in the table too, so that a write past the end finds sentinels.
  pages_.assign((divide_up(offset + length, kPageBytes) + 1) * kPageBytes, kSentinel);
  const Bytes data = random_bytes(length, key);
  std::copy(data.begin(), data.end(), pages_.begin() + offset);
  for (std::size_t start = 0; start < pages_.size(); start += kPageBytes) {
    bus_pages_.push_back(board.memory.map_page(&pages_[start], kPageBytes, true).value_or(0));
  }
}

void Buffer::map_gpu_pages(std::uint32_t offset) {
  for (std::uint64_t page = 0; page < divide_up(offset + length, kGpuPageBytes); ++page) {
    const std::uint64_t bar_page = 2 * (board.pages_used + page);
    board.store(gpu_register(regs::gpu::kMapSlot), bar_page);
    board.store(gpu_register(regs::gpu::kMap), bar_page | regs::gpu::kMapValid.with(1));
    bus_pages_.push_back(address_map::kGpuBar.offset + bar_page * kGpuPageBytes);
  }
}

void Buffer::write_entry() {
  const std::uint64_t place =
      Board::kBar + regs::kNicRegionTable.offset + slot_ * regs::Region::kBytes;
  EXPECT_EQ(board.access(true, place, entry_.bytes(), regs::Region::kBytes), tlm::TLM_OK_RESPONSE);
}

Bytes Buffer::contents() const {
  const std::uint8_t* first = &pages_.at(address % kPageBytes);
  return {first, first + length};
}

void Buffer::change(Field field, std::uint64_t value) {
  entry_.set(field, value);
  write_entry();
  invalidate();
}

void Buffer::unmap_page(std::size_t page) { board.memory.unmap(bus_pages_[page], kPageBytes); }

regs::Command put(const Buffer& from, const Buffer& to) { return between(Opcode::kPut, from, to); }

regs::Command get(const Buffer& into, const Buffer& from) {
  return between(Opcode::kGet, into, from);
}

regs::Command send(const Buffer& from, std::uint32_t node, std::uint32_t process) {
  return with_local(addressed(Opcode::kSend, node, process), from);
}

regs::Command notify(std::uint32_t node, std::uint32_t process) {
  return addressed(Opcode::kNotify, node, process);
}

regs::Command bus_test(Opcode opcode, const Buffer& window, std::uint32_t length,
                       std::uint32_t transfers) {
  return with_local(addressed(opcode, 0, 0), window)
      .set(command::kRemoteKey, window.length)
      .set(command::kLength, length)
      .set(command::kImmediate, transfers);
}

}  // namespace apevp::test
