// Packets that no healthy peer sends, as a block of RTL under test may.
#include "tests/models/ni/rig.h"
#include "tests/models/ni/stub_router.h"
#include "tests/models/packet/bodies.h"

namespace apevp::test {
namespace {

namespace extension = regs::extension;

class StrayPackets : public testing::Test {
 protected:
  static Board& booted(Board& board) {
    board.boot();
    return board;
  }
  static PacketBody whole(PacketType type, std::uint32_t length = 0) {
    PacketBody body = random_body(length);
    body.type = type;
    body.extension.set(extension::kFirst, true)
        .set(extension::kLast, true)
        .set(extension::kMessageLength, length);
    return body;
  }
  void arrive(PacketBody body, std::uint32_t source = 1) {
    body.source = source;
    body.sequence = sequences[source]++;
    router.eject(body);
  }
  void start(const regs::Command& entry) {
    queue.submit({entry});
    run_for(5 * kMicrosecond);
  }
  regs::Command get_from_peer() const { return get(buffer, buffer).set(command::kDestination, 1); }

  Board board{"board", {{}, StubRouter::without_links(), {}}, 0, StubRouter::factories()};
  StubRouter& router = StubRouter::of(board.nic.fabric());
  Queue queue{booted(board)};
  Buffer buffer{board, 64};
  std::map<std::uint32_t, std::uint32_t> sequences;
};

TEST_F(StrayPackets, OfAnUnknownTypeAreDropped) {
  const std::uint32_t room = router.room;
  const ExpectedWarnings warnings{"a packet of type 0", "a packet of type 31"};
  arrive(whole(PacketType::kRaw, 16));
  arrive(whole(static_cast<PacketType>(31)));
  EXPECT_EQ(queue.outcomes(), "");
  EXPECT_TRUE(router.injected.empty());
  EXPECT_EQ(router.room, room);
}

TEST_F(StrayPackets, AReplyCountsOnlyFromTheTargetAndWithTheTag) {
  start(notify(1));
  PacketBody other_tag = whole(PacketType::kStatus);
  other_tag.extension.set(extension::kTag, 1);
  arrive(other_tag);
  arrive(whole(PacketType::kStatus), 2);
  EXPECT_TRUE(queue.take().empty());
  arrive(whole(PacketType::kStatus));
  arrive(whole(PacketType::kStatus));
  EXPECT_EQ(queue.outcomes(), "ok");
}

TEST_F(StrayPackets, AReplyDoesNotFinishACommandThatHasSentNothing) {
  start(bus_test(Opcode::kReadTest, buffer, 64, 5000).set(command::kDestination, 1));
  arrive(whole(PacketType::kStatus));
  ASSERT_TRUE(queue.take().empty());
  EXPECT_EQ(queue.outcomes(), "ok");
}

TEST_F(StrayPackets, GetDataThatNobodyAskedForIsNotWritten) {
  PacketBody data = whole(PacketType::kGetData, 64);
  data.address = buffer.address;
  data.extension.set(extension::kKey, buffer.key);
  arrive(data);
  EXPECT_EQ(queue.outcomes(), "");
  EXPECT_TRUE(buffer.untouched());
}

TEST_F(StrayPackets, GetDataLandsOnlyWhereItWasAskedFor) {
  start(get_from_peer().set(command::kLength, 32));
  PacketBody data = whole(PacketType::kGetData, 32);
  data.address = buffer.address + 1;
  const ExpectedWarnings warnings{describe(Status::kOverrun)};
  arrive(data);
  EXPECT_EQ(queue.outcomes(), "overrun");
  EXPECT_TRUE(buffer.untouched());
}

TEST_F(StrayPackets, APutLongerThanItsMessageOrWithNoStartIsRefused) {
  PacketBody piece = whole(PacketType::kPut, 64);
  piece.address = buffer.address;
  piece.extension.set(extension::kKey, buffer.key).set(extension::kMessageLength, 63);
  const ExpectedWarnings warnings{"refused a put"};
  arrive(piece);
  piece.extension.set(extension::kFirst, false).set(extension::kMessageLength, 64);
  arrive(piece);
  ASSERT_EQ(router.injected.size(), 2U);
  EXPECT_EQ(router.injected[0].extension.get<Status>(extension::kImmediate), Status::kOverrun);
  EXPECT_EQ(router.injected[1].extension.get<Status>(extension::kImmediate), Status::kNoProcess);
  EXPECT_TRUE(buffer.untouched());
}

}  // namespace
}  // namespace apevp::test
