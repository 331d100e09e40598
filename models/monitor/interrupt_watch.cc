#include "models/monitor/interrupt_watch.h"

#include <algorithm>

namespace apevp {
namespace {

// A program that uses the NIC this long after an interrupt has not merely exited ahead of it.
constexpr Time kGrace = kMillisecond;

}  // namespace

void InterruptWatch::issued(const RegisterLocation& at, const BusTransfer& transfer) {
  if (at.space != RegisterLocation::Space::kNic) return;
  last_access_ = Scheduler::instance().now();
  if (!transfer.write) {
    if (!at.is(regs::core::kLinkEvents) || link_events_ == 0) return;
    link_events_read_ = true;
    vectors_[link_vector_].owner = transfer.place;
  } else if (at.is(regs::doorbell::kArm)) {
    Vector& vector = vectors_[at.decoded.index];
    vector.owner = transfer.place;
    vector.delivered.reset();
  } else if (at.is(regs::queue::kControl)) {
    vectors_[at.decoded.index].delivered.reset();
  } else if (at.in(regs::kNicMsixTable)) {
    for (std::uint32_t byte = 0; byte + 4 <= std::min(at.length, 8U); byte += 4) {
      table_written(at.offset - regs::kNicMsixTable.offset + byte,
                    Field{8 * byte, 32}.get(transfer.value()), transfer.place);
    }
  }
}

void InterruptWatch::table_written(std::uint64_t offset, std::uint32_t value,
                                   const CodePlace& place) {
  Vector& vector = vectors_[static_cast<std::uint32_t>(offset / kMsixEntryBytes)];
  if (offset % kMsixEntryBytes == kMsixData) vector.data = value;
  if (offset % kMsixEntryBytes != kMsixControl) return;
  vector.unmasked = value % 2 == 0;
  vector.owner = place;
}

void InterruptWatch::write_served(const RegisterLocation& at) {
  if (!at.is(regs::core::kLinkEvents)) return;
  link_events_ &= nic_.peek(regs::core::kLinkEvents);
}

void InterruptWatch::delivered(std::uint32_t data) {
  for (auto& [index, vector] : vectors_) {
    if (!vector.unmasked || vector.data != data) continue;
    if (index == link_vector_) {
      if (std::exchange(link_events_, nic_.peek(regs::core::kLinkEvents)) != 0) continue;
      link_events_read_ = false;
    }
    vector.delivered = Scheduler::instance().now();
  }
}

void InterruptWatch::finish(const SoftwareEnd& end) const {
  if (end.state == SoftwareEnd::State::kCutShort) return;
  for (const auto& [index, vector] : vectors_) {
    if (!vector.delivered || !vector.unmasked) continue;
    if (index == link_vector_) finish_links(vector, end);
    if (index < link_vector_) finish_queue(index, vector, end);
  }
}

void InterruptWatch::finish_links(const Vector& vector, const SoftwareEnd& end) const {
  const Time time = vector.delivered.value_or(0);
  const std::uint64_t events = link_events_ & nic_.peek(regs::core::kLinkEvents);
  const bool had_its_chance = end.state == SoftwareEnd::State::kWaitsForEver || link_events_read_ ||
                              last_access_ >= time + kGrace;
  if (events == 0 || !had_its_chance) return;
  const std::string subject = nic_register_name(regs::core::kLinkEvents);
  sink_(
      {MisuseKind::kUnacknowledgedInterrupt, time, subject,
       fmt::format("bits {:#x} of {} raised interrupt {}, and were never cleared; this function {}",
                   events, subject, vector.data,
                   link_events_read_ ? "read them" : "unmasked the interrupt"),
       vector.owner});
}

// A queue's interrupt disarms itself, so only one who waits for the next has anything left to do.
void InterruptWatch::finish_queue(std::uint32_t index, const Vector& vector,
                                  const SoftwareEnd& end) const {
  const auto& awaited = end.awaited_interrupts;
  if (end.state != SoftwareEnd::State::kWaitsForEver ||
      std::count(awaited.begin(), awaited.end(), vector.data) == 0 ||
      regs::queue::kControlEnable.get(nic_.peek(regs::queue::kControl, index)) == 0 ||
      regs::queue::kStatusArmed.get(nic_.peek(regs::queue::kStatus, index)) != 0) {
    return;
  }
  const std::string subject = nic_register_name(regs::doorbell::kArm, index);
  sink_({MisuseKind::kUnacknowledgedInterrupt, vector.delivered.value_or(0), subject,
         fmt::format("interrupt {} came, and {} was never written again, so the program waits for "
                     "another in vain; this function armed it last",
                     vector.data, subject),
         vector.owner});
}

}  // namespace apevp
