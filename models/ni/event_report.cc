#include "models/ni/event_report.h"

namespace apevp {

namespace core = regs::core;

EventReport::EventReport(NiContext& context, RegisterFile& registers, Msix& msix)
    : context_(context), registers_(registers), msix_(msix) {
  registers_.on_write(core::kLinkEvents, [this](std::uint32_t, std::uint64_t left) {
    if (left == 0) reminder_.stop();
  });
  registers_.on_write(core::kErrors, [this](std::uint32_t, std::uint64_t) {
    if (on_errors) on_errors();
  });
}

bool EventReport::reset_unseen() const {
  return core::kErrorsReset.get(registers_.get(core::kErrors)) != 0;
}

void EventReport::clear_errors() {
  registers_.set(core::kErrors, 0);
  registers_.set(core::kLinkEvents,
                 registers_.get(core::kLinkEvents) & ~core::kLinkEventsError.with(1));
  if (registers_.get(core::kLinkEvents) == 0) reminder_.stop();
  if (on_errors) on_errors();
}

void EventReport::report_error(Field error) {
  registers_.set(core::kErrors, registers_.get(core::kErrors) | error.with(1));
  report(core::kLinkEventsError.with(1));
  if (on_errors) on_errors();
}

void EventReport::report(std::uint64_t events) {
  registers_.set(core::kLinkEvents, registers_.get(core::kLinkEvents) | events);
  reminders_left_ = regs::kReminders;
  interrupt();
}

// The reminders run out, or a node whose program has ended would keep the simulation alive.
void EventReport::interrupt() {
  msix_.raise(context_.params.processes);
  if (reminders_left_ == 0 || core::kControlRemind.get(registers_.get(core::kControl)) == 0) return;
  --reminders_left_;
  reminder_.start(context_.now() + regs::kReminderNs * kNanosecond);
}

}  // namespace apevp
