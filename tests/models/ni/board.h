#pragma once

#include "models/ni/nic_module.h"
#include "tests/models/bus/node.h"

namespace apevp::test {

/// A NIC on a real bus, with the test as its driver. Its DMA goes through a protocol checker.
/// Accesses advance the simulation: a write until the bus has taken it, a read until its answer.
class Board : public sc_core::sc_module {
 public:
  static constexpr std::uint64_t kBar = address_map::kNic.offset;
  /// The two bits of the MSI-X capability.
  static constexpr std::uint32_t kMsixEnable = 1U << 31;
  static constexpr std::uint32_t kFunctionMask = 1U << 30;

  struct MemoryWrite {
    Time time;
    const std::uint8_t* bytes;
  };

  Board(const sc_core::sc_module_name& name, const NicParams& params, std::uint32_t node_address,
        const BlockFactories& factories = BlockFactories::models());

  tlm::tlm_response_status access(bool write, std::uint64_t address, void* data,
                                  std::uint32_t length);
  void store(std::uint64_t address, std::uint64_t value, std::uint32_t length = 4);
  std::uint64_t load(std::uint64_t address, std::uint32_t length = 4);
  static std::uint64_t address_of(RegisterId id, std::uint32_t index = 0);
  void write(RegisterId id, std::uint64_t value, std::uint32_t index = 0);
  std::uint64_t read(RegisterId id, std::uint32_t index = 0);

  /// The steps of a boot, and all of them. Nodes 0 and 1 form a line along x.
  void attach();
  void set_identity();
  void set_routes();
  void set_enabled(bool enabled);
  void enable_link();
  void boot();

  void set_msix_control(std::uint32_t bits);
  void route_vector(std::uint32_t vector, bool masked = false);
  std::vector<Time> interrupts_on(std::uint32_t vector) const;
  /// When the bus wrote into these bytes of host memory.
  std::vector<Time> writes_to(const void* bytes, std::size_t length) const;

  const NicParams params;
  const std::uint32_t node;
  HostBus bus;
  NicModule nic;
  Gpu gpu;
  HostMemory memory{"memory", 50 * kNanosecond};
  Recorder interrupts{"interrupts"};
  ProtocolChecker dma_checker{"dma_checker"};
  std::uint32_t regions_used = 0;
  std::uint32_t pages_used = 0;

 private:
  Cpu cpu_{"cpu"};
  std::vector<MemoryWrite> memory_writes_;
};

}  // namespace apevp::test
