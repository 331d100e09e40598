// The CPU's side of the bus: MMIO, DMI, debug transport, host pages and configuration space.
#include <gmock/gmock.h>

#include <set>

#include "models/bus/pci_config.h"
#include "tests/models/bus/node.h"
#include "tests/support/warnings.h"

namespace apevp::test {
namespace {

using address_map::kNic;
using address_map::kNicConfig;
using testing::AllOf;
using testing::HasSubstr;

class Mmio : public testing::TestWithParam<BusKind> {
 protected:
  BusParams params = bus_of(GetParam());
  Node node{params};
};

TEST_P(Mmio, WritesArePostedAndAReadWaitsBehindThem) {
  node.cpu.run([&] {
    for (std::uint64_t value = 1; value <= 4; ++value) node.cpu.write(kNic.offset + 16, value);
    EXPECT_LT(now(), params.latency);
    EXPECT_EQ(node.cpu.read(kNic.offset + 16), 4U);
    EXPECT_GT(now(), 2 * params.latency);
  });
  ASSERT_EQ(node.nic.accesses.size(), 5U);
  EXPECT_EQ(node.nic.accesses[0].address, params.has_config_space() ? kNic.offset + 16 : 16);
}

TEST_P(Mmio, AReadsAnswerNeverPassesTheWritesThatTheNicHasSent) {
  Bytes host(256);
  const Bytes data = random_bytes(host.size());
  const std::uint64_t base = node.map(host);
  after(params.latency - 10 * kNanosecond, [&] { node.write(base, data); });
  node.cpu.run([&] {
    node.cpu.read(kNic.offset);
    EXPECT_EQ(host, data);
  });
}

INSTANTIATE_TEST_SUITE_P(Bus, Mmio, kEveryBus, bus_name);

TEST(CpuSocket, RefusesByteEnablesAndStreamingAndWritesNothing) {
  Node node;
  Bytes host(8);
  const std::uint64_t base = node.map(host);
  Bytes data(8, 1);
  Bytes enables{0xFF, 0};
  const CapturedLog log;
  node.cpu.run([&] {
    tlm::tlm_generic_payload payload;
    prepare(payload, true, base, data.data(), 8);
    payload.set_streaming_width(4);
    EXPECT_EQ(node.cpu.transport(payload), tlm::TLM_BURST_ERROR_RESPONSE);
    prepare(payload, true, base, data.data(), 8);
    payload.set_byte_enable_ptr(enables.data());
    payload.set_byte_enable_length(2);
    EXPECT_EQ(node.cpu.transport(payload), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  });
  EXPECT_EQ(host, Bytes(8));
  EXPECT_THAT(log.text(), HasSubstr("the CPU's write of 8 bytes"));
}

TEST(CpuSocket, SendsOneResponseAtATimeToAnInitiatorThatIsSlowToEndThem) {
  Node node;
  run_for(kNanosecond);
  PayloadPool<tlm::tlm_generic_payload> pool;
  Bytes data(4);
  const auto send = [&](tlm::tlm_generic_payload& payload, tlm::tlm_phase phase) {
    sc_core::sc_time delay;
    node.cpu.socket->nb_transport_fw(payload, phase, delay);
    run_to_rest();
  };
  std::vector<tlm::tlm_generic_payload*> sent;
  for (const bool write : {false, false, true}) {
    sent.push_back(&pool.acquire());
    prepare(*sent.back(), write, kNic.offset, data.data(), 4);
    send(*sent.back(), tlm::BEGIN_REQ);
  }
  for (std::size_t ended = 0; ended < sent.size(); ++ended) {
    ASSERT_EQ(node.cpu.responses.size(), ended + 1);
    EXPECT_EQ(node.cpu.responses.back(), sent[ended]);
    EXPECT_TRUE(sent[ended]->is_response_ok());
    send(*sent[ended], tlm::END_RESP);
  }
}

TEST(CpuSocket, GetsDmiToAMappedPageUntilItIsUnmapped) {
  Node node;
  Bytes host = random_bytes(100);
  const std::uint64_t base = node.memory.map_page(host.data(), 100, false).value();
  run_for(kNanosecond);
  tlm::tlm_dmi dmi;
  const auto ask = [&](std::uint64_t address) {
    tlm::tlm_generic_payload payload;
    prepare(payload, false, address, nullptr, 0);
    dmi.init();
    return node.cpu.socket->get_direct_mem_ptr(payload, dmi);
  };
  EXPECT_FALSE(ask(kNic.offset));
  EXPECT_FALSE(ask(base + 100));
  ASSERT_TRUE(ask(base + 10));
  EXPECT_EQ(dmi.get_dmi_ptr(), host.data());
  EXPECT_EQ(dmi.get_start_address(), base);
  EXPECT_EQ(dmi.get_end_address(), base + 99);
  EXPECT_EQ(dmi.get_granted_access(), tlm::tlm_dmi::DMI_ACCESS_READ);
  node.memory.unmap(base, 100);
  EXPECT_THAT(node.cpu.invalidated, testing::ElementsAre(std::pair(base, base + 99)));
  EXPECT_FALSE(ask(base + 10));
}

TEST(CpuSocket, DebugTransportIsImmediateSilentAndWritesNoRegister) {
  Node node;
  Bytes host(8);
  const std::uint64_t base = node.map(host);
  run_for(kNanosecond);
  Bytes data = random_bytes(8);
  const auto debug = [&](bool write, std::uint64_t address) {
    tlm::tlm_generic_payload payload;
    prepare(payload, write, address, data.data(), 8);
    return node.cpu.socket->transport_dbg(payload);
  };
  const auto gpu_register = [](RegisterId id) {
    return address_map::kGpuRegisters.offset + regs::kGpuRegisters[id.index].offset;
  };
  EXPECT_EQ(debug(true, base), 8U);
  EXPECT_EQ(host, data);
  EXPECT_EQ(debug(false, base + 8), 0U);
  EXPECT_EQ(debug(true, gpu_register(regs::gpu::kHostAddress)), 0U);
  EXPECT_EQ(debug(false, gpu_register(regs::gpu::kHostAddress)), 8U);
  EXPECT_EQ(data, Bytes(8));
  EXPECT_TRUE(Scheduler::instance().idle());
}

TEST(CpuSocket, FindsTheNicInConfigurationSpaceAndOtherSlotsEmpty) {
  Node node;
  node.cpu.run([&] {
    EXPECT_EQ(node.cpu.read(address_map::kEcam.offset), 0xFFFF'FFFF);
    EXPECT_EQ(node.cpu.read(kNicConfig.offset + 8), 0U);
  });
  ASSERT_EQ(node.nic_config.accesses.size(), 1U);
  EXPECT_EQ(node.nic_config.accesses[0].address, 8U);
}

TEST(HostMemory, ScattersPagesAboveFourGibibytes) {
  HostMemory memory("memory", 0);
  Bytes page(4096);
  std::set<std::uint64_t> taken;
  for (int i = 0; i < 10'000; ++i) {
    const std::uint64_t address = memory.map_page(page.data(), 4096, true).value();
    ASSERT_GT(address >> 32, 0U);
    ASSERT_EQ(taken.count(address - 4096) + taken.count(address) + taken.count(address + 4096), 0U);
    taken.insert(address);
  }
}

TEST(HostMemory, RefusesDmaToAReadOnlyPageOrPastAPartOfOne) {
  Node node(bus_of(BusKind::kAxi));
  Bytes host(200);
  const Bytes data(8, 1);
  const CapturedLog log;
  node.write(node.memory.map_page(host.data(), 100, false).value(), data);
  node.write(node.memory.map_page(host.data(), 100, true).value() + 96, data);
  run_to_rest();
  EXPECT_EQ(host, Bytes(200));
  EXPECT_THAT(log.text(), AllOf(HasSubstr("mapped read-only"), HasSubstr("not mapped")));
}

/// Offsets and bits are those that a driver knows from the PCI specifications.
class ConfigSpace : public testing::Test {
 protected:
  static constexpr std::uint32_t kMsixId = 0x11;
  static constexpr std::uint32_t kExpressId = 0x10;
  static constexpr PciConfig::Identity kIdentity{0x1234, 0xABCD, kMebibyte, 9, 0x1000, 0x2000};

  std::uint32_t read(std::uint32_t offset, std::uint32_t bytes = 4) {
    std::uint32_t value = 0;
    EXPECT_TRUE(config.read(offset, bytes, value));
    return value;
  }
  void write(std::uint32_t offset, std::uint32_t value, std::uint32_t bytes = 4) {
    EXPECT_TRUE(config.write(offset, bytes, value));
  }
  std::uint32_t capability(std::uint32_t id) {
    std::uint32_t offset = read(0x34, 1);
    while (offset != 0 && read(offset, 1) != id) offset = read(offset + 1, 1);
    return offset;
  }

  PciConfig config{kIdentity, {}};
};

TEST_F(ConfigSpace, HasAFixedIdentityAndTakesOnlyAlignedAccesses) {
  write(0, 0);
  EXPECT_EQ(read(0), 0xABCD'1234);
  EXPECT_EQ(read(2, 2), 0xABCDU);
  EXPECT_EQ(read(0xFFC), 0U);
  std::uint32_t value = 0;
  EXPECT_FALSE(config.read(1, 2, value) || config.read(0, 8, value) || config.write(4096, 4, 0));
}

TEST_F(ConfigSpace, SizesItsBarAndDecodesItOnceEnabled) {
  write(0x10, ~0U);
  EXPECT_EQ(read(0x10), 0xFFF0'0004);
  write(0x10, 0x4010'0000);
  write(0x14, 2);
  EXPECT_EQ(config.bar().size, 0U);
  write(0x04, 0x2, 2);
  EXPECT_EQ(config.bar().offset, 0x2'4010'0000U);
  EXPECT_EQ(config.bar().size, kMebibyte);
  EXPECT_FALSE(config.bus_master());
  write(0x04, 0x6, 2);
  EXPECT_TRUE(config.bus_master());
}

TEST_F(ConfigSpace, DescribesAndControlsMsix) {
  const std::uint32_t msix = capability(kMsixId);
  EXPECT_EQ(read(msix + 4), kIdentity.msix_table);
  EXPECT_EQ(read(msix + 8), kIdentity.msix_pending);
  write(msix + 2, 0x4000, 2);
  EXPECT_TRUE(config.msix_masked() && !config.msix_enabled());
  write(msix + 2, 0x8000, 2);
  EXPECT_TRUE(!config.msix_masked() && config.msix_enabled());
  EXPECT_EQ(read(msix + 2, 2), 0x8000 + kIdentity.vectors - 1);
}

TEST_F(ConfigSpace, DeviceControlLowersTheLimitsButNeverRaisesThem) {
  const std::uint32_t express = capability(kExpressId);
  EXPECT_EQ(read(express + 0x04) & 7, 1U);
  EXPECT_EQ(read(express + 0x12, 2), 0x82U);  // x8, Gen2
  EXPECT_EQ(config.dma_limits().max_write, 128U);
  write(express + 0x08, 5 << 5 | 1 << 12, 2);
  EXPECT_EQ(config.dma_limits().max_write, 256U);
  EXPECT_EQ(config.dma_limits().max_read, 256U);
}

TEST_F(ConfigSpace, HasNoExpressCapabilityOnPciX) {
  config = PciConfig(kIdentity, bus_of(BusKind::kPciX));
  EXPECT_NE(capability(kMsixId), 0U);
  EXPECT_EQ(capability(kExpressId), 0U);
  EXPECT_EQ(config.dma_limits().max_write, 256U);
}

}  // namespace
}  // namespace apevp::test
