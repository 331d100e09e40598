#include "tests/models/ni/board.h"

#include "ape/firmware.h"

namespace apevp::test {
namespace {

/// The real firmware. It searches the tables at once and answers after the miss time, which leaves
/// the driver the longest while in which to change them under it.
class EagerFirmware final : public FirmwareCore {
 public:
  explicit EagerFirmware(Time miss_time) : miss_time_(miss_time) {}

  void serve_miss(FirmwareBus& bus) override {
    bus_ = &bus;
    const ape_firmware_io io{read, write, this};
    ape_firmware_serve_miss(&io);
  }

 private:
  static std::uint32_t read(void* self, std::uint32_t offset) {
    return static_cast<EagerFirmware*>(self)->bus_->read(offset);
  }
  static void write(void* self, std::uint32_t offset, std::uint32_t value) {
    const auto& core = *static_cast<EagerFirmware*>(self);
    if (offset != regs::kFirmwareRegisters[regs::miss::kAnswer.index].offset) {
      return core.bus_->write(offset, value);
    }
    after(core.miss_time_, [&core, offset, value] { core.bus_->write(offset, value); });
  }

  Time miss_time_;
  FirmwareBus* bus_ = nullptr;
};

constexpr std::uint64_t kConfig = address_map::kNicConfig.offset;

}  // namespace

Board::Board(const sc_core::sc_module_name& name, const NicParams& nic_params,
             std::uint32_t node_address, const BlockFactories& factories)
    : sc_module(name),
      params(nic_params),
      node(node_address),
      bus("bus", params.bus),
      nic("nic", params, factories, std::make_unique<EagerFirmware>(params.ni.miss_time)),
      gpu("gpu", {}, params.bus.limits()) {
  cpu_.socket.bind(bus.cpu);
  nic.dma().bind(dma_checker.in);
  dma_checker.out.bind(bus.nic_dma);
  gpu.dma().bind(bus.gpu_dma);
  bus.memory.bind(memory.socket);
  bus.interrupts.bind(interrupts.socket);
  bus.nic.bind(nic.registers);
  bus.nic_config.bind(nic.config);
  bus.gpu.bind(gpu.socket);
  memory.on_write = [this](const std::uint8_t* bytes, std::size_t) {
    memory_writes_.push_back({now(), bytes});
  };
}

tlm::tlm_response_status Board::access(bool write, std::uint64_t address, void* data,
                                       std::uint32_t length) {
  if (!sc_core::sc_start_of_simulation_invoked()) run_for(kNanosecond);
  tlm::tlm_generic_payload payload;
  prepare(payload, write, address, static_cast<std::uint8_t*>(data), length);
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  if (cpu_.socket->nb_transport_fw(payload, phase, delay) == tlm::TLM_COMPLETED) {
    if (delay.value() != 0) sc_core::sc_start(delay);
    return payload.get_response_status();
  }
  const Time give_up = now() + kMillisecond;
  while (cpu_.responses.empty()) {
    if (now() > give_up) throw std::runtime_error("the bus does not answer");
    run_for(10 * kNanosecond);
  }
  cpu_.responses.clear();
  phase = tlm::END_RESP;
  delay = sc_core::SC_ZERO_TIME;
  cpu_.socket->nb_transport_fw(payload, phase, delay);
  return payload.get_response_status();
}

void Board::store(std::uint64_t address, std::uint64_t value, std::uint32_t length) {
  EXPECT_EQ(access(true, address, &value, length), tlm::TLM_OK_RESPONSE) << std::hex << address;
}

std::uint64_t Board::load(std::uint64_t address, std::uint32_t length) {
  std::uint64_t value = 0;
  EXPECT_EQ(access(false, address, &value, length), tlm::TLM_OK_RESPONSE) << std::hex << address;
  return value;
}

std::uint64_t Board::address_of(RegisterId id, std::uint32_t index) {
  const RegisterSpec& spec = regs::kNicRegisters[id.index];
  const BlockSpec& block = regs::kNicBlocks[spec.block];
  return kBar + block.offset + index / spec.count * block.stride + spec.offset +
         index % spec.count * spec.bytes;
}

void Board::write(RegisterId id, std::uint64_t value, std::uint32_t index) {
  store(address_of(id, index), value, regs::kNicRegisters[id.index].bytes);
}

std::uint64_t Board::read(RegisterId id, std::uint32_t index) {
  return load(address_of(id, index), regs::kNicRegisters[id.index].bytes);
}

void Board::attach() {
  if (!params.bus.has_config_space()) return;
  constexpr std::uint32_t kMemoryAndBusMaster = 0x6;
  constexpr std::uint32_t kLargestPayloadsAndReads = 5 << 5 | 5 << 12;
  store(kConfig + 0x10, kBar);
  store(kConfig + 0x04, kMemoryAndBusMaster);
  store(kConfig + 0x58, kLargestPayloadsAndReads);
  set_msix_control(kMsixEnable);
}

void Board::set_identity() { write(regs::core::kIdentity, node); }

void Board::set_routes() {
  namespace reg = regs::router;
  write(reg::kRing, reg::kRingRadix.with(2) | reg::kRingPosition.with(node));
  write(reg::kDecode, reg::kDecodeBits.with(1) | reg::kDecodePlusReach.with(1 - node));
  write(reg::kControl,
        reg::kControlEnable.with(1) | reg::kControlSecond.with(1) | reg::kControlThird.with(2));
}

void Board::set_enabled(bool enabled) {
  write(regs::core::kControl, regs::core::kControlEnable.with(enabled));
}

void Board::enable_link() { write(regs::link::kControl, regs::link::kControlEnable.with(1), node); }

void Board::boot() {
  attach();
  set_identity();
  set_routes();
  set_enabled(true);
  enable_link();
}

void Board::set_msix_control(std::uint32_t bits) { store(kConfig + 0x40, bits); }

void Board::route_vector(std::uint32_t vector, bool masked) {
  const std::uint64_t entry = kBar + regs::kNicMsixTable.offset + 16 * vector;
  store(entry, address_map::kInterrupts.offset + 4 * vector, 8);
  store(entry + 8, 0xD000 + vector);
  store(entry + 12, masked ? 1 : 0);
}

std::vector<Time> Board::interrupts_on(std::uint32_t vector) const {
  std::vector<Time> times;
  for (const Recorder::Access& access : interrupts.accesses) {
    if (access.address == 4 * vector) times.push_back(access.time);
  }
  return times;
}

std::vector<Time> Board::writes_to(const void* bytes, std::size_t length) const {
  const Window range{reinterpret_cast<std::uintptr_t>(bytes), length};
  std::vector<Time> times;
  for (const MemoryWrite& write : memory_writes_) {
    if (range.holds(reinterpret_cast<std::uintptr_t>(write.bytes))) times.push_back(write.time);
  }
  return times;
}

}  // namespace apevp::test
