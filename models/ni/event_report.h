#pragma once

#include "models/base/register_file.h"
#include "models/ni/msix.h"

namespace apevp {

/// What the NIC tells its driver unasked: `core.link_events`, `core.errors` and their interrupt.
class EventReport {
 public:
  EventReport(NiContext& context, RegisterFile& registers, Msix& msix);

  void link_changed(std::uint32_t port) { report(1U << port); }
  void health_changed() { report(regs::core::kLinkEventsWatchdog.with(1)); }
  void nodes_lost() { report(regs::core::kLinkEventsReach.with(1)); }
  void queue_failed() { report_error(regs::core::kErrorsQueue); }
  void was_reset() { report_error(regs::core::kErrorsReset); }
  /// The NIC has reset itself, and the driver has not acknowledged that.
  bool reset_unseen() const;
  void clear_errors();

  /// If set, it runs whenever `core.errors` may have changed.
  std::function<void()> on_errors;

 private:
  void report_error(Field error);
  void report(std::uint64_t events);
  void interrupt();

  NiContext& context_;
  RegisterFile& registers_;
  Msix& msix_;
  std::uint32_t reminders_left_ = 0;
  Timer reminder_{Callback::to<&EventReport::interrupt>(this)};
};

}  // namespace apevp
