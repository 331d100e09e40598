#include "models/ni/firmware_processor.h"

#include <utility>

#include "register_map.h"

namespace apevp {
namespace {

constexpr std::size_t kLongestLine = 1000;
constexpr rv32::Cause kMissLine = rv32::Cause::kExternalInterrupt;
constexpr Window kDevice{regs::kProcessorDeviceBase, regs::kFirmware.size};

constexpr std::uint32_t offset_of(RegisterId id) {
  const RegisterSpec& spec = regs::kFirmwareRegisters[id.index];
  return regs::kFirmwareBlocks[spec.block].offset + spec.offset;
}

}  // namespace

FirmwareProcessor::FirmwareProcessor(const sc_core::sc_module_name& name, const NiParams& params)
    : sc_module(name),
      core_("core", {params.firmware_clock}),
      memory_({regs::kProcessorMemoryBase, params.firmware_memory}, 0),
      socket_(
          "socket", [this](BusAccess& access) { return serve_core(access); },
          [this](std::uint64_t address, tlm::tlm_dmi& dmi) {
            return memory_.grant_dmi(address, dmi);
          }),
      registers_(regs::kFirmware, log_) {
  core_.socket.bind(socket_);
  core_.on_unhandled_trap = [this] {
    fail("took an unhandled trap: " + core_.hart().trap()->text());
  };
  memory_.admit = [this](const BusAccess& access) {
    if (access.write)
      core_.memory_will_change(static_cast<std::uint32_t>(access.address), access.length);
    return true;
  };
  registers_.set(regs::service::kMemorySize, params.firmware_memory);
  registers_.on_write(regs::service::kReady,
                      [this](std::uint32_t, std::uint64_t) { ready_ = true; });
  registers_.on_write(regs::service::kConsole, [this](std::uint32_t, std::uint64_t letter) {
    print(static_cast<char>(letter));
  });
  registers_.on_write(regs::service::kExit, [this](std::uint32_t, std::uint64_t code) {
    fail(fmt::format("exited with code {}", static_cast<std::int32_t>(code)));
  });
}

void FirmwareProcessor::attach(FirmwareBus& bus, RegisterFile& nic) {
  namespace reg = regs::processor;
  bus_ = &bus;
  nic.set(reg::kMemorySize, memory_.range().size);
  nic.on_write(reg::kControl, [this, &nic](std::uint32_t, std::uint64_t value) {
    control(reg::kControlRun.get(value) != 0, static_cast<std::uint32_t>(nic.get(reg::kEntry)));
  });
  nic.on_read(reg::kStatus, [this](std::uint32_t) {
    return reg::kStatusReady.with(ready_) |
           reg::kStatusStopped.with(started_ && core_.state() == rv32::Core::State::kHalted);
  });
}

void FirmwareProcessor::control(bool run, std::uint32_t entry) {
  if (std::exchange(started_, run) == run) return;
  ready_ = false;
  if (run) {
    core_.start(entry);
  } else {
    core_.halt();
  }
}

void FirmwareProcessor::serve_miss(FirmwareBus& /*bus*/) { core_.set_interrupt(kMissLine, true); }

bool FirmwareProcessor::access_memory(std::uint64_t offset, const BusAccess& access) {
  BusAccess inside = access;
  inside.address = memory_.range().offset + offset;
  return memory_.serve(inside);
}

bool FirmwareProcessor::serve_core(BusAccess& access) {
  if (!kDevice.holds(access.address)) return memory_.serve(access);
  const auto offset = static_cast<std::uint32_t>(access.address - kDevice.offset);
  const bool in_tables = regs::kNicRegionTable.holds(offset) || regs::kNicPageTable.holds(offset);
  if (in_tables ? access.write || access.length != 4 || offset % 4 != 0
                : !access_registers(registers_, offset, access)) {
    return false;
  }
  if (!in_tables && offset >= regs::kFirmwareBlocks[regs::service::kBlock.index].offset)
    return true;
  if (access.debug) {
    const std::optional<std::uint32_t> value = bus_->peek(offset);
    access.set_value(value.value_or(0));
    return value.has_value();
  }
  if (!access.write) {
    access.set_value(bus_->read(offset));
    return true;
  }
  // The answer may bring the next miss at once.
  if (offset == offset_of(regs::miss::kAnswer)) core_.set_interrupt(kMissLine, false);
  bus_->write(offset, static_cast<std::uint32_t>(access.value()));
  return true;
}

void FirmwareProcessor::print(char letter) {
  if (letter != '\n') line_ += letter >= ' ' && letter <= '~' ? letter : '?';
  if (letter == '\n' || line_.size() == kLongestLine) console_.warn("{}", std::exchange(line_, {}));
}

void FirmwareProcessor::fail(const std::string& how) {
  if (failure_.empty()) failure_ = fmt::format("its NIC's firmware {}{}", how, place());
  core_.halt();
}

FirmwareCore::Report FirmwareProcessor::finish(Counters& counters) {
  core_.settle(Scheduler::instance().now());
  counters.add("firmware_instructions", core_.hart().progress().retired);
  if (!failure_.empty()) return {true, failure_};
  if (started_ && !ready_)
    return {false, "its NIC's firmware has not said that it is ready" + place()};
  if (!core_.hart().csrs().pending(kMissLine)) return {};
  return {false, started_
                     ? "a TLB miss waits for its NIC's firmware" + place()
                     : "a TLB miss waits for its NIC's firmware, which the driver has not started"};
}

}  // namespace apevp
