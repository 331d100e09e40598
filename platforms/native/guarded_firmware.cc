#include "platforms/native/guarded_firmware.h"

#include <cstring>

#include "platforms/cluster/simulation.h"

namespace apevp {

void GuardedFirmware::call(const ape_firmware_io& io) {
  // After one has hung, other nodes would each hang for as long again in this same instant.
  if (halted() || has_failed()) return;
  if (sigsetjmp(escape_, 0) != 0) return stop_simulation();
  guard::set_suspect(this);
  reinterpret_cast<decltype(&ape_firmware_serve_miss)>(copy_.entry)(&io);
  guard::set_suspect(nullptr);
}

void GuardedFirmware::crashed(int signal, const std::vector<void*>& frames) {
  failure_ = fmt::format("its NIC's firmware crashed with SIG{}{}", sigabbrev_np(signal),
                         program_.place_of(copy_.base, frames));
  siglongjmp(escape_, 1);
}

void GuardedFirmware::hung(const std::vector<void*>& frames) {
  failure_ =
      "its NIC's firmware did not return, and was stopped" + program_.place_of(copy_.base, frames);
  halt_simulation();
  siglongjmp(escape_, 1);
}

FirmwareCore::Report GuardedFirmware::finish(Counters& counters) {
  return has_failed() ? Report{true, failure_} : NativeFirmware::finish(counters);
}

}  // namespace apevp
