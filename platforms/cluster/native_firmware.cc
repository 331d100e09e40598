#include "platforms/cluster/native_firmware.h"

#include "ape/registers.h"
#include "models/base/scheduler.h"

namespace apevp {

void NativeFirmware::serve_miss(FirmwareBus& bus) {
  bus_ = &bus;
  Scheduler& scheduler = Scheduler::instance();
  scheduler.at(clock_.edge(scheduler.now() + miss_time_), Phase::kAction,
               Callback::to<&NativeFirmware::run>(this));
}

void NativeFirmware::run() {
  answered_ = false;
  call({[](void* self, std::uint32_t offset) {
          return static_cast<NativeFirmware*>(self)->bus_->read(offset);
        },
        [](void* self, std::uint32_t offset, std::uint32_t value) {
          static_cast<NativeFirmware*>(self)->write(offset, value);
        },
        this});
}

void NativeFirmware::write(std::uint32_t offset, std::uint32_t value) {
  if (offset == APE_MISS_ANSWER) answered_ = true;
  bus_->write(offset, value);
}

FirmwareCore::Report NativeFirmware::finish(Counters& /*counters*/) {
  return {false, answered_ ? "" : "its NIC's firmware returned without writing miss.answer"};
}

}  // namespace apevp
