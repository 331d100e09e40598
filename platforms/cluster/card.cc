#include "platforms/cluster/card.h"

#include "firmware/firmware.h"

namespace apevp {
namespace {

/// The firmware compiled for this machine. It runs in no time, at the end of a fixed delay.
class NativeFirmware final : public FirmwareCore {
 public:
  explicit NativeFirmware(const NiParams& params)
      : clock_(Clock::of(params.clock)), miss_time_(params.miss_time) {}

  void serve_miss(FirmwareBus& bus) override {
    bus_ = &bus;
    Scheduler& scheduler = Scheduler::instance();
    scheduler.at(clock_.edge(scheduler.now() + miss_time_), Phase::kAction,
                 Callback::to<&NativeFirmware::run>(this));
  }

 private:
  void run() {
    const ape_firmware_io io{[](void* bus, std::uint32_t offset) {
                               return static_cast<FirmwareBus*>(bus)->read(offset);
                             },
                             [](void* bus, std::uint32_t offset, std::uint32_t value) {
                               static_cast<FirmwareBus*>(bus)->write(offset, value);
                             },
                             bus_};
    ape_firmware_serve_miss(&io);
  }

  Clock clock_;
  Time miss_time_;
  FirmwareBus* bus_ = nullptr;
};

}  // namespace

std::unique_ptr<NicModule> make_nic(const char* name, const Platform& platform,
                                    const SwitchParams& fabric, const BlockFactories& blocks,
                                    const DataPathFactory& data_path) {
  return std::make_unique<NicModule>(name, NicParams{platform.nic, fabric, platform.bus}, blocks,
                                     std::make_unique<NativeFirmware>(platform.nic), data_path);
}

}  // namespace apevp
