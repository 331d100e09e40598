// The assembled NIC's registers and windows through the bus, and the steps of a boot.
#include "tests/models/ni/rig.h"

namespace apevp::test {
namespace {

class Bar : public testing::TestWithParam<BusKind> {
 protected:
  Bar() { board.attach(); }

  static NicParams params() {
    NicParams params = nic_params(GetParam());
    params.ni.processes = 3;
    params.ni.max_payload = 512;
    params.ni.tlb_entries = 7;
    params.ni.regions = 5;
    params.ni.pages = 9;
    return params;
  }
  /// Every copy of every register with this access.
  std::vector<std::pair<RegisterId, std::uint32_t>> copies(Access access) {
    std::vector<std::pair<RegisterId, std::uint32_t>> found;
    for (std::uint32_t id = 0; id < regs::kNic.register_count; ++id) {
      const RegisterSpec& spec = regs::kNicRegisters[id];
      if (spec.access != access) continue;
      const std::uint64_t count = spec.count * instances(regs::kNicBlocks[spec.block]);
      for (std::uint32_t index = 0; index < count; ++index) {
        found.emplace_back(RegisterId{id}, index);
      }
    }
    EXPECT_FALSE(found.empty());
    return found;
  }
  std::uint64_t instances(const BlockSpec& block) {
    return board.load(Board::kBar + block.offset + 12);
  }
  bool readable(std::uint64_t offset, std::uint32_t length = 4) {
    Bytes data(length);
    return board.access(false, Board::kBar + offset, data.data(), length) == tlm::TLM_OK_RESPONSE;
  }

  ColdRig rig{params(), params()};
  Board& board = rig.near;
};

TEST_P(Bar, DescribesTheNicThatWasBuilt) {
  std::uint64_t offset = 0;
  for (const BlockSpec& block : regs::kNicBlocks) {
    EXPECT_EQ(board.load(Board::kBar + offset), block.type);
    offset = board.load(Board::kBar + offset + 8);
  }
  EXPECT_EQ(offset, 0U);
  EXPECT_EQ(instances(regs::kNicBlocks[regs::queue::kBlock.index]), 3U);
  EXPECT_EQ(instances(regs::kNicBlocks[regs::doorbell::kBlock.index]), 3U);
  EXPECT_EQ(board.read(regs::core::kMaxPayload), 512U);
  EXPECT_EQ(board.read(regs::translation::kTlbEntries), 7U);
  EXPECT_EQ(board.read(regs::translation::kRegionSlots), 5U);
  EXPECT_EQ(board.read(regs::translation::kPageSlots), 9U);
  EXPECT_EQ(board.read(regs::link::kStatus, 0), static_cast<unsigned>(LinkState::kDisabled));
  EXPECT_EQ(board.read(regs::link::kStatus, 5), static_cast<unsigned>(LinkState::kAbsent));
}

TEST_P(Bar, WritableRegistersStartAtTheirResetValuesAndKeepTheirOwnBits) {
  auto writable = copies(Access::kRw);
  for (const auto& [id, index] : writable) {
    EXPECT_EQ(board.read(id, index), regs::kNicRegisters[id.index].reset);
  }
  // The NIC writes these two as well.
  const auto is_shared = [](const auto& copy) {
    const auto& [id, index] = copy;
    return id.index == regs::watchdog::kHost.index || id.index == regs::watchdog::kNic.index;
  };
  writable.erase(std::remove_if(writable.begin(), writable.end(), is_shared), writable.end());
  for (const std::uint64_t flip : {std::uint64_t{0}, ~std::uint64_t{0}}) {
    const auto pattern = [flip](RegisterId id, std::uint32_t index) {
      return (Random(Board::address_of(id, index), "pattern").next() ^ flip) &
             regs::kNicRegisters[id.index].mask;
    };
    for (const auto& [id, index] : writable) board.write(id, pattern(id, index), index);
    for (const auto& [id, index] : writable) {
      EXPECT_EQ(board.read(id, index), pattern(id, index)) << regs::kNicRegisters[id.index].name;
    }
  }
}

TEST_P(Bar, ReadOnlyRegistersRefuseWrites) {
  const ExpectedWarnings warnings{"it is read-only", "the CPU's write"};
  for (const auto& [id, index] : copies(Access::kRo)) {
    const std::uint64_t before = board.read(id, index);
    board.write(id, ~before, index);
    EXPECT_EQ(board.read(id, index), before) << regs::kNicRegisters[id.index].name;
  }
}

TEST_P(Bar, WriteOnlyRegistersTakeAnyValueAndReadAsZero) {
  const ExpectedWarnings warnings{"is ignored"};
  for (const auto& [id, index] : copies(Access::kWo)) {
    board.write(id, regs::kNicRegisters[id.index].mask, index);
    EXPECT_EQ(board.read(id, index), 0U) << regs::kNicRegisters[id.index].name;
  }
}

TEST_P(Bar, TablesEndWhereTheKeysSay) {
  const ExpectedWarnings warnings{"no register there", "fits no MSI-X entry", "the CPU's read"};
  for (const std::uint64_t end :
       {regs::kNicRegionTable.offset + 5 * regs::Region::kBytes, regs::kNicPageTable.offset + 9 * 8,
        regs::kNicMsixTable.offset + 4 * 16}) {
    board.store(Board::kBar + end - 8, 0x1234'5678);
    EXPECT_EQ(board.load(Board::kBar + end - 8), 0x1234'5678U);
    EXPECT_FALSE(readable(end));
    EXPECT_FALSE(readable(end - 4, 8));
  }
  EXPECT_FALSE(readable(Board::address_of(regs::queue::kControl, 3) - Board::kBar));
  EXPECT_FALSE(readable(regs::kNicPeerReply.offset));
}

TEST_P(Bar, WindowsRefuseWritesThatDoNotBelong) {
  const std::uint64_t table = Board::kBar + regs::kNicMsixTable.offset;
  const ExpectedWarnings warnings{"fits no MSI-X entry", "answers no read", "the CPU's write"};
  Bytes zeros(64);
  for (const std::uint32_t length : {1, 2, 16, 64}) {
    board.access(true, table + 12, zeros.data(), length);
  }
  board.store(Board::kBar + regs::kNicMsixPending.offset, 1);
  board.store(Board::kBar + regs::kNicPeerReply.offset, 1);
  EXPECT_EQ(board.load(table + 12), 1U) << "a vector starts masked";
  EXPECT_EQ(board.load(Board::kBar + regs::kNicMsixPending.offset), 0U);
}

INSTANTIATE_TEST_SUITE_P(Ni, Bar, testing::Values(BusKind::kPcie, BusKind::kAxi), bus_name);

/// The near board has booted. The far one leaves out a step.
class SkippedStep : public testing::Test {
 protected:
  using Step = void (Board::*)();

  void boot_without(Step skipped) {
    rig.near.boot();
    rig.far.attach();
    for (const Step step : {&Board::set_identity, &Board::set_routes, &Board::enable_link}) {
      if (step != skipped) (rig.far.*step)();
    }
    run_to_rest();
  }
  static std::string put_outcome(Board& source, Board& target) {
    Queue sender(source);
    const Queue receiver(target);
    const Buffer from(source, 64);
    const Buffer to(target, 64);
    std::string outcome = sender.run({put(from, to)});
    EXPECT_TRUE(to.untouched());
    sender.close();
    target.write(regs::queue::kControl, 0);
    return outcome;
  }

  ColdRig rig{nic_params(), nic_params()};
};

TEST_F(SkippedStep, WithoutEnableNothingMovesEitherWay) {
  boot_without(nullptr);
  const ExpectedWarnings warnings{"dropped: core.control.enable is clear",
                                  "ignored: core.control.enable is clear",
                                  describe(Status::kTimeout)};
  EXPECT_EQ(put_outcome(rig.near, rig.far), "timeout");
  EXPECT_EQ(put_outcome(rig.far, rig.near), "");
  EXPECT_TRUE(rig.far.dma_checker.requests.empty());
  EXPECT_EQ(rig.far.read(regs::counters::kPacketsSent), 0U);
}

TEST_F(SkippedStep, WithoutRoutesNothingMovesEitherWay) {
  boot_without(&Board::set_routes);
  rig.far.set_enabled(true);
  const ExpectedWarnings warnings{describe(Status::kTimeout)};
  EXPECT_EQ(put_outcome(rig.near, rig.far), "timeout");
  EXPECT_EQ(put_outcome(rig.far, rig.near), "timeout");
  EXPECT_EQ(rig.far.nic.fabric().describe_blocked().size(), 2U);
}

TEST_F(SkippedStep, WithoutAnIdentityNothingArrives) {
  boot_without(&Board::set_identity);
  rig.far.set_enabled(true);
  const ExpectedWarnings warnings{"is for 0x1, but core.identity is 0x0",
                                  describe(Status::kTimeout)};
  EXPECT_EQ(put_outcome(rig.near, rig.far), "timeout");
}

TEST_F(SkippedStep, WithoutMemoryDecodingTheBarIsClosed) {
  const ExpectedWarnings warnings{"memory decoding is off", "the CPU's read"};
  std::uint32_t value = 0;
  EXPECT_EQ(rig.far.access(false, Board::kBar, &value, 4), tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

TEST(BusMastering, HoldsAllDmaWhileItIsOff) {
  Rig rig;
  constexpr std::uint64_t kPciCommand = address_map::kNicConfig.offset + 4;
  rig.near.store(kPciCommand, 0x2);
  EXPECT_EQ(rig.sender.run({notify(1)}), "");
  EXPECT_TRUE(rig.near.dma_checker.requests.empty());
  rig.near.store(kPciCommand, 0x6);
  EXPECT_EQ(rig.sender.outcomes(), "ok");
}

TEST(Profile, StampsAPutInOrderAndNoOtherCommand) {
  Rig rig;
  const Buffer from(rig.near, 2 * kPage);
  const Buffer to(rig.near, 2 * kPage);
  const auto profiled = [](regs::Command entry) { return entry.set(command::kProfile, true); };
  Time last = now();
  EXPECT_EQ(rig.sender.run({profiled(put(from, to)), put(from, to), profiled(get(to, from))}),
            "ok ok ok");
  for (std::uint32_t stamp = 0; stamp <= static_cast<std::uint32_t>(Stamp::kWritten); ++stamp) {
    const Time time = rig.near.read(regs::profile::kSum, stamp);
    EXPECT_GT(time, last) << stamp;
    last = time;
  }
  EXPECT_LT(last, rig.sender.completion_times().at(0));
  rig.near.write(regs::profile::kClear, 1);
  EXPECT_EQ(rig.near.read(regs::profile::kSum), 0U);
}

}  // namespace
}  // namespace apevp::test
