#pragma once

#include <map>

#include "models/bus/host_bus.h"
#include "models/monitor/misuse.h"
#include "models/monitor/register_names.h"

namespace apevp {

/// Follows the queues from the bus alone, and knows which entries of their rings are the NIC's.
/// It takes the CPU's writes as they are issued, which is the order in which the NIC will.
class RingWatch {
 public:
  struct RingName {
    std::string address_register;
    CodePlace writer;
  };

  RingWatch(HostBus& bus, const RegisterFile& nic, const MisuseSink& sink)
      : bus_(bus), nic_(nic), sink_(sink) {}

  /// Returns true if it has reported the write.
  bool write_issued(const RegisterLocation& at, const BusTransfer& write);
  void write_served(const RegisterLocation& at, const BusTransfer& write);
  void dma_served(const BusTransfer& transfer) {
    if (transfer.address >= lowest_ && transfer.address < end_) find_ring_of(transfer);
  }
  /// Looks at every entry that is still the NIC's.
  void finish();
  /// The ring that holds an address, or did when its queue was last open.
  std::optional<RingName> ring_at(std::uint64_t address) const;

 private:
  enum RingKind : std::uint8_t { kCommands, kReceives, kCompletions, kRingKinds };
  struct Snapshot {
    /// A receive fills only its start.
    regs::Command entry;
    CodePlace doorbell;
    bool readable;
  };
  struct Ring {
    /// As in its register, and as the NIC latched it.
    std::uint64_t address = 0;
    Window memory{0, 0};
    std::uint32_t entries = 1;
    std::optional<CodePlace> writer;
    /// The value of its doorbell, and how many completions it has had.
    std::uint32_t rung = 0;
    std::uint32_t completed = 0;
    /// The last `owned.size()` of the entries announced.
    Fifo<Snapshot> owned;

    std::uint32_t first_owned() const { return rung - static_cast<std::uint32_t>(owned.size()); }
  };
  struct Queue {
    std::uint32_t index = 0;
    std::uint64_t sizes = 0;
    bool open = false;
    /// The write that opened it has reached the NIC.
    bool confirmed = false;
    /// After an overrun nothing is known of its rings.
    bool overrun = false;
    CodePlace opener;
    std::array<Ring, kRingKinds> rings;
  };

  Queue& queue_at(std::uint32_t index);
  void open(Queue& queue, const CodePlace& place);
  void close(Queue& queue);
  bool dropped_by_nic(const Queue& queue) const;
  bool doorbell(const RegisterLocation& at, RingKind kind, const BusTransfer& write);
  static std::string overrun_by(const Ring& ring, RingKind kind, std::uint32_t count);
  Snapshot read_entry(const Ring& ring, RingKind kind, std::uint32_t count);

  void find_ring_of(const BusTransfer& transfer);
  void completion_landed(Queue& queue, std::uint32_t slot);
  void release(Queue& queue, RingKind kind, std::uint32_t end);
  void verify_all(Queue& queue);
  void verify(Queue& queue, RingKind kind, std::uint32_t position);

  HostBus& bus_;
  const RegisterFile& nic_;
  const MisuseSink& sink_;
  bool enabled_ = false;
  std::map<std::uint32_t, Queue> queues_;
  /// Every ring lies between these.
  std::uint64_t lowest_ = ~std::uint64_t{0};
  std::uint64_t end_ = 0;
};

}  // namespace apevp
