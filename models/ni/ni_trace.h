#pragma once

#include <optional>

#include "models/base/scheduler.h"
#include "models/ni/burst_port.h"
#include "models/packet/packet_trace.h"

namespace apevp {

/// The steps of a message inside one NIC, as slices and arrows. Each step ends now.
/// Call nothing but `set_address` unless the object is true.
class NiTrace {
 public:
  /// One of a process's rings, whose entries carry arrows from one step to the next.
  struct Ring {
    const char* name;
    std::uint32_t process;
  };

  explicit operator bool() const { return static_cast<bool>(messages_); }
  /// The place that always holds this node's address.
  void set_address(const std::uint32_t* address) { address_ = address; }

  /// Entries are counted as doorbells count them, from `first` to before `end`.
  void doorbell(Ring ring, std::uint32_t first, std::uint32_t end) const;
  void fetched(Ring ring, std::uint32_t first, std::uint32_t end, Time begin, bool ok) const;
  void command_taken(Ring ring, std::uint32_t entry, std::uint16_t tag,
                     const regs::Command& command, Time ready) const;
  /// With no `completion` entry, the process was closed.
  void command_ended(std::uint32_t process, std::uint16_t tag, const regs::Command& command,
                     Time taken, regs::Status status, std::optional<TraceKey> completion) const;

  /// Returns the packet's key.
  TraceKey packet_made(const PacketBody& body) const;
  void looked_up(TraceKey packet, std::uint64_t address, Time begin, bool hit) const;
  void miss_served(TraceKey packet, std::uint32_t process, std::uint64_t address, Time begin,
                   regs::Status status) const;
  void payload_read(const PacketBody& body, const BusSegments& source, Time begin, bool ok) const;
  void payload_written(const PacketBody& body, const BusSegments& target, Time begin,
                       bool ok) const;
  /// `last` ends a message, or is a GET or a status.
  void received(const PacketBody& last, regs::Status status,
                std::optional<TraceKey> completion = {}) const;

  TraceKey completion_key(std::uint32_t process, std::uint32_t entry) const;
  void completion_written(std::uint32_t process, std::uint32_t entry,
                          const regs::Completion& completion, Time begin, bool ok) const;
  void interrupt(std::uint32_t process, std::uint32_t first, std::uint32_t end) const;

  /// Wraps the `done` of a transfer that starts now.
  DmaDone watch_transfer(bool write, BusSegment bytes, DmaDone done) const;

 private:
  TraceKey key(Ring ring, std::uint32_t entry) const;
  static Time now() { return Scheduler::instance().now(); }

  const std::uint32_t* address_ = nullptr;
  Track messages_{"messages"};
  Track doorbells_{"doorbells"};
  Track descriptors_{"descriptor fetch"};
  Track commands_{"commands"};
  Track transmitter_{"transmitter"};
  Track tlb_{"TLB"};
  Track firmware_{"TLB misses"};
  Track reads_{"payload reads"};
  Track writes_{"payload writes"};
  Track bus_{"bus transfers"};
  Track receiver_{"receiver"};
  Track completions_{"completions"};
  Track interrupts_{"interrupts"};
};

}  // namespace apevp
