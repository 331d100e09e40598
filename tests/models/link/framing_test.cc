// Word stuffing and the deframer, and the examples of docs/reference/wire-format.md.
#include "models/link/framing.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <fstream>

#include "models/packet/secded.h"
#include "tests/models/packet/bodies.h"

namespace apevp::test {
namespace {

using Event = Deframer::Event;
using Events = std::vector<Event>;
using Words = std::vector<Word>;

const Events kWholePacket{Event::kHeader, Event::kPacket};
const Events kPacketCutShort{Event::kHeader, Event::kFault};
const Control kCredit = Control{}.set(regs::control::kKind, ControlKind::kCredit);

Words frame_of(const PacketBody& body) { return frame_packet(encode_packet(packet_of(body), 0)); }

Events feed(Deframer& deframer, const Words& words) {
  Events events;
  for (const Word& word : words) {
    if (const Event event = deframer.push(word); event != Event::kNone) events.push_back(event);
  }
  return events;
}

Word flipped(Word word, unsigned bit) {
  word.flip(bit);
  return word;
}

RC_GTEST_PROP(Stuffing, RoundTripsAnyMixOfDelimiters, (bool extended)) {
  const Words alphabet{kMagicWord, kStartWord, flipped(kMagicWord, 127), frame_control(kCredit)[1]};
  Payload payload;
  for (const int pick : *rc::gen::container<std::vector<int>>(rc::gen::element(0, 0, 1, 2, 3))) {
    payload.push_back(alphabet[pick]);
  }
  PacketBody body = body_of(payload);
  if (extended) {
    body.type = PacketType::kPut;
    body.extension = kMagicWord;
    body.count_magic_words();
  }
  const Words frame = frame_of(body);
  RC_ASSERT(frame.size() == frame_words(body));

  Deframer deframer;
  for (int repeat = 0; repeat < 2; ++repeat) {
    RC_ASSERT(feed(deframer, frame) == kWholePacket);
    RC_ASSERT(deframer.words() == encode_packet(packet_of(body), 0));
    RC_ASSERT(feed(deframer, frame_control(kCredit)) == Events{Event::kControl});
  }
}

TEST(Stuffing, DoublesAPayloadFullOfMagic) {
  const Words frame = frame_of(body_of(Payload(256, kMagicWord)));
  EXPECT_EQ(frame.size(), 4U + 512);
  Deframer deframer;
  EXPECT_EQ(feed(deframer, frame), kWholePacket);
  EXPECT_EQ(*decode_packet(deframer.words()).body->payload, Payload(256, kMagicWord));
}

TEST(Stuffing, KeepsTheFooterAfterMagicAsTheLastWord) {
  const Words frame = frame_of(body_of({Word{}, kMagicWord}));
  Deframer deframer;
  EXPECT_EQ(feed(deframer, frame), kWholePacket);
  EXPECT_EQ(deframer.words(), (Words{frame[2], Word{}, kMagicWord, frame.back()}));
}

TEST(Deframer, FaultsOnIdleAnywhereInAFrameAndTakesTheNext) {
  // One of the cuts falls between the escape and its partner.
  const Words frame = frame_of(body_of({kMagicWord, Word{}}));
  for (auto cut = frame.begin() + 1; cut != frame.end(); ++cut) {
    Deframer deframer;
    feed(deframer, {frame.begin(), cut});
    EXPECT_EQ(deframer.idle(), Event::kFault) << cut - frame.begin();
    EXPECT_EQ(feed(deframer, frame), kWholePacket);
    EXPECT_EQ(deframer.idle(), Event::kNone);
  }
}

TEST(Deframer, MendsAFlipInTheHeaderAndAcceptsNoOther) {
  const PacketBody body = body_of({kMagicWord, kStartWord, Word{}, kMagicWord});
  const Words frame = frame_of(body);
  for (unsigned bit = 0; bit < frame.size() * 128; ++bit) {
    Words words = frame;
    words[bit / 128].flip(bit % 128);
    Deframer deframer;
    const Events events = feed(deframer, words);
    if (bit / 128 == kPreambleWords) {
      ASSERT_EQ(events, kWholePacket) << bit;
      ASSERT_TRUE(deframer.header_corrected());
      ASSERT_EQ(deframer.words(), encode_packet(packet_of(body), 0));
    } else {
      ASSERT_EQ(events, bit / 128 < kPreambleWords ? Events{Event::kFault} : kPacketCutShort)
          << bit;
    }
  }
}

TEST(Deframer, FaultsOnAnyFlipInAControlWord) {
  for (unsigned bit = 0; bit < 256; ++bit) {
    Words words = frame_control(kCredit);
    words[bit / 128].flip(bit % 128);
    Deframer deframer;
    ASSERT_EQ(feed(deframer, words), Events{Event::kFault}) << bit;
  }
}

TEST(Deframer, IsNotTakenInByAForgedStart) {
  // The payload is a valid frame but for one bit of its MAGIC, and that is the bit that flips.
  Payload payload = frame_of(random_body(16));
  payload[0].flip(9);
  Words frame = frame_of(body_of(payload));
  frame[kHeadWords].flip(9);
  Deframer deframer;
  EXPECT_EQ(feed(deframer, frame), kPacketCutShort);
}

TEST(Deframer, DiscardsGoodFramesAfterAFaultUntilIdle) {
  const Words frame = frame_of(random_body(32));
  Deframer deframer;
  EXPECT_EQ(deframer.push(kStartWord), Event::kFault);
  EXPECT_EQ(feed(deframer, frame), Events{});
  EXPECT_EQ(deframer.idle(), Event::kNone);
  EXPECT_EQ(feed(deframer, frame), kWholePacket);
}

TEST(Deframer, FaultsOnALengthOverTheLimit) {
  const Word header = with_ecc(Word{}.set(regs::header::kLength, regs::kMaxPayload + 1));
  Deframer deframer;
  EXPECT_EQ(feed(deframer, frame_packet({header})), Events{Event::kFault});
}

/// Expects `words` as the first column of the first code block under a heading of the page.
void expect_on_page(const std::string& heading, const Words& words) {
  std::ifstream page(APEVP_SOURCE_DIR "/docs/reference/wire-format.md");
  std::string line;
  while (std::getline(page, line) && line != "### " + heading) continue;
  while (std::getline(page, line) && line != "```") continue;
  std::string shown;
  while (std::getline(page, line) && line != "```") shown += line.substr(0, 33) + '\n';
  std::string encoded;
  for (const Word& word : words) {
    encoded += fmt::format("{:016X}_{:016X}\n", word.limbs[1], word.limbs[0]);
  }
  EXPECT_EQ(shown, encoded);
}

TEST(WireFormatPage, ShowsCheckBits) {
  expect_on_page("Check bits",
                 {with_ecc(flipped({}, 0)), with_ecc(flipped({}, 4)), with_ecc(flipped({}, 119))});
}

TEST(WireFormatPage, ShowsARawPacket) {
  Payload payload(1);
  std::memcpy(bytes_of(payload), "hello", 5);
  PacketBody body = body_of(payload, 5);
  body.destination = 3;
  body.source = 1;
  body.sequence = 2;
  Packet packet = packet_of(body);
  packet.hops = 1;
  expect_on_page("A raw packet", frame_packet(encode_packet(packet, 7)));
}

TEST(WireFormatPage, ShowsAStuffedPut) {
  namespace extension = regs::extension;
  PacketBody body = body_of({kMagicWord, kStartWord});
  body.type = PacketType::kPut;
  body.target_process = 2;
  body.source_process = 1;
  body.destination = 5;
  body.source = 6;
  body.address = 0x1000;
  body.extension.set(extension::kKey, 0xC0FFEE)
      .set(extension::kTag, 9)
      .set(extension::kMessageLength, 32)
      .set(extension::kFirst, 1)
      .set(extension::kLast, 1);
  Packet packet = packet_of(body);
  packet.hops = 2;
  packet.channel = 1;
  expect_on_page("A PUT with a stuffed word", frame_packet(encode_packet(packet, 4095)));
}

TEST(WireFormatPage, ShowsControlWords) {
  namespace control = regs::control;
  Words words = frame_control(
      Control{}.set(control::kKind, ControlKind::kTrain).set(control::kCreditEven, 1024));
  for (const Word& word : frame_control(Control{}
                                            .set(control::kKind, ControlKind::kAnswer)
                                            .set(control::kPollId, 2)
                                            .set(control::kAck, 8)
                                            .set(control::kCreditEven, 0x123)
                                            .set(control::kCreditOdd, 0x45)
                                            .set(control::kNodeStatus, 0x80))) {
    words.push_back(word);
  }
  expect_on_page("Two control words", words);
}

}  // namespace
}  // namespace apevp::test
