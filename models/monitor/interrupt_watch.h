#pragma once

#include <map>

#include "models/monitor/misuse.h"
#include "models/monitor/register_names.h"

namespace apevp {

/// How a node's software stood when the simulation ended.
struct SoftwareEnd {
  enum class State : std::uint8_t { kCutShort, kExited, kWaitsForEver };

  State state = State::kCutShort;
  /// The interrupts for which it sleeps, by the value that their message writes.
  std::vector<std::uint32_t> awaited_interrupts;
};

/// Finds the interrupts that reached the host and were never acknowledged. Only the end of a run
/// can tell "never" from "not yet".
class InterruptWatch {
 public:
  InterruptWatch(const RegisterFile& nic, const MisuseSink& sink)
      : nic_(nic), sink_(sink), link_vector_(nic.instances(regs::queue::kBlock)) {}

  void issued(const RegisterLocation& at, const BusTransfer& transfer);
  void write_served(const RegisterLocation& at);
  void delivered(std::uint32_t data);
  void finish(const SoftwareEnd& end) const;

 private:
  struct Vector {
    std::uint32_t data = 0;
    bool unmasked = false;
    /// Who unmasked it, or has since armed it or looked at its events.
    CodePlace owner;
    /// When the interrupt came that awaits its acknowledgement.
    std::optional<Time> delivered;
  };

  void table_written(std::uint64_t offset, std::uint32_t value, const CodePlace& place);
  void finish_links(const Vector& vector, const SoftwareEnd& end) const;
  void finish_queue(std::uint32_t index, const Vector& vector, const SoftwareEnd& end) const;

  const RegisterFile& nic_;
  const MisuseSink& sink_;
  std::uint32_t link_vector_;
  std::map<std::uint32_t, Vector> vectors_;
  /// The link events that have had their interrupt, and whether software has read them since.
  std::uint64_t link_events_ = 0;
  bool link_events_read_ = false;
  Time last_access_ = 0;
};

}  // namespace apevp
