#pragma once

#include "tests/models/ni/board.h"

namespace apevp::test {

/// A registered buffer over scattered pages. The rest of those pages holds sentinels.
/// It starts with every right, and with random bytes of its own if it is in host memory.
class Buffer {
 public:
  /// `offset` is that of the first byte in its page.
  Buffer(Board& owner, std::uint32_t bytes, std::uint32_t offset = 0,
         std::uint32_t owning_process = 0, regs::MemoryKind memory = regs::MemoryKind::kHost);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  Bytes contents() const;
  bool untouched() const { return write_times().empty(); }
  std::vector<Time> write_times() const { return board.writes_to(pages_.data(), pages_.size()); }

  /// Changes a field of the region entry, and drops the buffer's pages from the TLB.
  void change(Field field, std::uint64_t value);
  void invalidate() { board.write(regs::translation::kInvalidate, slot_); }
  /// Takes a host page off the bus, and leaves it in the NIC's table.
  void unmap_page(std::size_t page);

  Board& board;
  const std::uint32_t process;
  const std::uint32_t length;
  const std::uint64_t address;
  const std::uint32_t key;

 private:
  void map_host_pages(std::uint32_t offset);
  void map_gpu_pages(std::uint32_t offset);
  void write_entry();

  std::uint32_t slot_;
  regs::Region entry_;
  Bytes pages_;
  std::vector<std::uint64_t> bus_pages_;
};

/// Each moves as many bytes as its local buffer holds.
regs::Command put(const Buffer& from, const Buffer& to);
regs::Command get(const Buffer& into, const Buffer& from);
regs::Command send(const Buffer& from, std::uint32_t node, std::uint32_t process = 0);
regs::Command notify(std::uint32_t node, std::uint32_t process = 0);
/// A `read_test` or `write_test` over the whole of `window`.
regs::Command bus_test(regs::Opcode opcode, const Buffer& window, std::uint32_t length,
                       std::uint32_t transfers);

}  // namespace apevp::test
