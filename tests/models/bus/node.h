#pragma once

#include <deque>

#include "models/bus/address_map.h"
#include "models/bus/host_bus.h"
#include "models/gpu/gpu.h"
#include "models/memory/host_memory.h"
#include "tests/models/bus/protocol_checker.h"

namespace apevp::test {

/// An initiator that the test drives. It ends no response until it is told to.
class Cpu : public sc_core::sc_module, private tlm::tlm_bw_transport_if<> {
 public:
  SC_HAS_PROCESS(Cpu);
  explicit Cpu(const sc_core::sc_module_name& name) : sc_module(name) {
    socket.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
    SC_THREAD(serve);
  }

  /// Runs `program` in a thread, and then the simulation to rest.
  void run(std::function<void()> program) {
    program_ = std::move(program);
    if (sc_core::sc_start_of_simulation_invoked()) start_.notify(sc_core::SC_ZERO_TIME);
    run_to_rest();
    EXPECT_FALSE(program_) << "the program is stalled";
  }

  /// These three are for a program.
  tlm::tlm_response_status transport(tlm::tlm_generic_payload& payload) {
    sc_core::sc_time delay;
    socket->b_transport(payload, delay);
    wait(delay);
    return payload.get_response_status();
  }
  void write(std::uint64_t address, std::uint64_t value, std::uint32_t length = 4) {
    access(true, address, value, length);
  }
  std::uint64_t read(std::uint64_t address, std::uint32_t length = 4) {
    return access(false, address, 0, length);
  }

  tlm::tlm_initiator_socket<> socket{"socket"};
  std::vector<tlm::tlm_generic_payload*> responses;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> invalidated;

 private:
  void serve() {
    for (;; wait(start_)) {
      if (program_) program_();
      program_ = nullptr;
    }
  }
  std::uint64_t access(bool write, std::uint64_t address, std::uint64_t value,
                       std::uint32_t length) {
    tlm::tlm_generic_payload payload;
    prepare(payload, write, address, reinterpret_cast<std::uint8_t*>(&value), length);
    EXPECT_EQ(transport(payload), tlm::TLM_OK_RESPONSE) << "at " << std::hex << address;
    return value;
  }
  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& /*delay*/) override {
    if (phase == tlm::BEGIN_RESP) responses.push_back(&payload);
    return tlm::TLM_ACCEPTED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 start, sc_dt::uint64 end) override {
    invalidated.emplace_back(start, end);
  }

  std::function<void()> program_;
  sc_core::sc_event start_;
};

/// A target that is all memory, and notes each access.
struct Recorder {
  struct Access {
    Time time;
    std::uint64_t address;
  };

  explicit Recorder(const char* name)
      : socket(name, [this](BusAccess& access) {
          accesses.push_back({now(), access.address});
          if (access.write) memory.write(access.address, access.data, access.length);
          if (!access.write) memory.read(access.address, access.data, access.length);
          return true;
        }) {}

  DeviceSocket socket;
  SparseMemory memory;
  std::vector<Access> accesses;
};

/// How a DMA transfer ended. It has not while `time` is kNever.
struct Outcome {
  DmaDone done() {
    return [this](bool succeeded) {
      EXPECT_EQ(time, kNever) << "done twice";
      *this = {succeeded, now()};
    };
  }

  bool ok = false;
  Time time = kNever;
};

/// A node whose NIC is a bare DMA engine. Every initiator goes through a protocol checker.
struct Node : sc_core::sc_module {
  static constexpr Time kMemoryLatency = 50 * kNanosecond;

  explicit Node(const BusParams& params = {}, const GpuParams& gpu_params = {},
                const sc_core::sc_module_name& name = sc_core::sc_gen_unique_name("node"))
      : sc_module(name),
        bus("bus", params),
        dma("dma", Clock::of(1000 * kMegahertz), params.limits()),
        gpu("gpu", gpu_params, params.limits()) {
    cpu.socket.bind(cpu_checker.in);
    cpu_checker.out.bind(bus.cpu);
    dma.socket().bind(dma_checker.in);
    dma_checker.out.bind(bus.nic_dma);
    gpu.dma().bind(gpu_checker.in);
    gpu_checker.out.bind(bus.gpu_dma);
    bus.memory.bind(memory.socket);
    bus.interrupts.bind(interrupts.socket);
    bus.nic.bind(nic.socket);
    bus.nic_config.bind(nic_config.socket);
    bus.gpu.bind(gpu.socket);
  }

  std::uint64_t map(Bytes& bytes) {
    return memory.map_contiguous(bytes.data(), bytes.size()).value();
  }

  /// These two start a transfer by the NIC.
  const Outcome& read(std::uint64_t address, Bytes& data) {
    dma.read(address, data.data(), data.size(), false, outcomes.emplace_back().done());
    return outcomes.back();
  }
  const Outcome& write(std::uint64_t address, const Bytes& data) {
    dma.write(address, data.data(), data.size(), outcomes.emplace_back().done());
    return outcomes.back();
  }

  std::uint64_t counter(const std::string& name) const {
    Counters counters;
    bus.count(counters);
    gpu.count(counters);
    return counters[name];
  }

  HostBus bus;
  DmaEngine dma;
  Gpu gpu;
  Cpu cpu{"cpu"};
  HostMemory memory{"memory", kMemoryLatency};
  Recorder interrupts{"interrupts"};
  Recorder nic{"nic"};
  Recorder nic_config{"nic_config"};
  ProtocolChecker cpu_checker{"cpu_checker"};
  ProtocolChecker dma_checker{"dma_checker"};
  ProtocolChecker gpu_checker{"gpu_checker"};
  std::deque<Outcome> outcomes;
};

inline BusParams bus_of(BusKind kind) {
  BusParams params;
  params.kind = kind;
  return params;
}

inline const auto kEveryBus =
    testing::Values(BusKind::kPcie, BusKind::kAxi, BusKind::kAhb, BusKind::kPciX);

inline std::string bus_name(const testing::TestParamInfo<BusKind>& info) {
  return std::array{"pcie", "axi", "ahb", "pcix"}[static_cast<std::size_t>(info.param)];
}

}  // namespace apevp::test
