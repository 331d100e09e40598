#include "platforms/rsp/session.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <utility>

#include "tests/platforms/rsp/toy_target.h"

namespace apevp::rsp {
namespace {

using Event = PacketReader::Event;
using State = Session::State;
using Texts = std::vector<std::string>;
using testing::ElementsAre;
using testing::HasSubstr;

Texts packets_in(std::string_view bytes) {
  Texts packets;
  PacketReader reader;
  for (const char byte : bytes) {
    if (reader.take(byte) == Event::kPacket) packets.push_back(reader.payload());
  }
  return packets;
}

struct Talk {
  std::string send(std::string_view bytes) {
    session.receive(bytes);
    return std::exchange(sent, {});
  }
  Texts replies(std::string_view packet) { return packets_in(send(frame(packet))); }
  std::string ask(std::string_view packet) { return replies(packet).at(0); }

  test::ToyTarget target;
  std::string sent;
  Session session{target, [this](std::string_view bytes) { sent += bytes; }};
};

TEST(RspFraming, AnyBytesSurviveItAfterAnyNoise) {
  EXPECT_EQ(frame("OK"), "$OK#9a");
  EXPECT_EQ(frame("#"), "$}\x03#80");
  EXPECT_TRUE(rc::check([](const std::string& noise, const std::vector<char>& bytes) {
    const std::string payload(bytes.begin(), bytes.end());
    const Texts packets = packets_in(noise + frame(payload));
    RC_ASSERT(!packets.empty());
    RC_ASSERT(packets.back() == payload);
    RC_ASSERT(from_hex(to_hex(payload)).value_or("none") == payload);
  }));
}

TEST(RspFraming, AChangedByteGetsANakAndNothingElse) {
  EXPECT_TRUE(rc::check([] {
    std::string packet = frame("M1000,2:1234");
    char& victim = packet[*rc::gen::inRange<std::size_t>(1, packet.size() - 3)];
    const char other = *rc::gen::arbitrary<char>();
    RC_PRE(other != victim && other != '#' && other != '$');
    victim = other;
    Talk talk;
    RC_ASSERT(talk.send(packet) == "-");
    RC_ASSERT(talk.ask("m1000,2") == "0000");
  }));
}

TEST(RspFraming, AcknowledgesRepeatsAndRefuses) {
  Talk talk;
  EXPECT_EQ(talk.send(frame(std::string(kLongestPacket + 1, 'q'))), "-");
  EXPECT_FALSE(talk.session.has_begun());
  EXPECT_EQ(talk.send(frame(std::string(kLongestPacket, 'q'))), "+$#00");
  EXPECT_EQ(talk.send("$}#7d"), "-");
  EXPECT_EQ(talk.send(frame("QStartNoAckMode") + "+"), "+$OK#9a");
  EXPECT_EQ(talk.send("$g#00"), frame("E01"));

  Talk other;
  EXPECT_EQ(other.send(frame("qC") + "-"), "+" + frame("QC1") + frame("QC1"));
}

TEST(RspSession, WhatIsWrittenIsReadOnThatThreadOnly) {
  EXPECT_TRUE(rc::check([](const std::vector<char>& tail, std::uint8_t offset, bool binary) {
    const std::string bytes = '}' + std::string(tail.begin(), tail.end());
    const std::string range = fmt::format("{:x},{:x}", 0x1000 + offset, bytes.size());
    Talk talk;
    RC_ASSERT(talk.ask("Hg2") == "OK");
    RC_ASSERT(talk.ask(binary ? 'X' + range + ':' + bytes : 'M' + range + ':' + to_hex(bytes)) ==
              "OK");
    RC_ASSERT(talk.ask('m' + range) == to_hex(bytes));
    RC_ASSERT(talk.ask("Hg3") == "OK");
    RC_ASSERT(talk.ask('m' + range) == std::string(2 * bytes.size(), '0'));
  }));
}

TEST(RspSession, RegistersAreLittleEndian) {
  Talk talk;
  EXPECT_EQ(talk.ask("P20=78563412"), "OK");
  EXPECT_EQ(talk.target.toys[0].registers[kPc], 0x12345678U);
  const std::string all = talk.ask("g");
  EXPECT_EQ(all, std::string(256, '0') + "78563412");
  EXPECT_EQ(talk.ask("Hg2") + talk.ask('G' + all) + talk.ask("p20"), "OKOK78563412");
  EXPECT_EQ(talk.ask("p21"), "xxxxxxxx");
}

TEST(RspSession, AMalformedCommandGetsAnErrorAndChangesNothing) {
  Talk talk;
  for (const char* packet : {"m",
                             "m1000",
                             "m1000,",
                             "m-1,4",
                             "mffffffff,2",
                             "m100001000,4",
                             "m0,4",
                             "M1000,2:12",
                             "M1000,1:zz",
                             "X1000,1:ab",
                             "P1=1",
                             "P=00000000",
                             "P99=00000000",
                             "G00",
                             "p",
                             "H",
                             "Hg4",
                             "T0",
                             "T4",
                             "Z0",
                             "Z0,1000",
                             "Z2,1000,0",
                             "Z2,ffffffff,2",
                             "Z,1000,2",
                             "vCont;",
                             "vCont;x",
                             "vCont;s:9",
                             "vCont;c;C",
                             "c1000",
                             "S",
                             "qRcmd,1",
                             "qXfer:features:read:other.xml:0,10"}) {
    EXPECT_THAT(talk.ask(packet), testing::MatchesRegex("E0[12]")) << packet;
  }
  for (const char* packet : {"", "!", "Z5,1000,2", "qNothing", "qXfer:auxv:read::0,10", "vRun;"}) {
    EXPECT_EQ(talk.ask(packet), "") << packet;
  }
  EXPECT_EQ(talk.session.state(), State::kStopped);
  EXPECT_TRUE(talk.session.points().empty());
  EXPECT_TRUE(talk.target.toys == test::ToyTarget().toys);
}

TEST(RspSession, AnyCommandIsAnsweredOrEndsTheStop) {
  EXPECT_TRUE(rc::check([] {
    const auto words = rc::gen::element<std::string>(
        "m", "M", "X", "Z", "z", "p", "P", "Hg", "vCont;", "s", "qRcmd,",
        "qXfer:threads:read::", "0", "2", "1000", "ffffffff", "-1", ",", ":", ";", "=");
    std::string packet;
    for (const std::string& word : *rc::gen::resize(8, rc::gen::container<Texts>(words)))
      packet += word;
    Talk talk;
    const bool answered = !talk.replies(packet).empty();
    RC_ASSERT(answered == (talk.session.state() == State::kStopped));
  }));
}

TEST(RspSession, ResumesAndStops) {
  Talk talk;
  const auto resumed_by = [&](const char* packet) {
    EXPECT_TRUE(talk.replies(packet).empty());
    EXPECT_EQ(talk.ask("g"), "E02");
    talk.session.report({3, Signal::kTrap, Point{Point::Kind::kRead, 0x1004, 4}});
    EXPECT_EQ(talk.send(""), frame("T05thread:3;rwatch:1004;"));
    return std::pair(talk.session.resume().stepped, talk.session.resume().alone);
  };
  EXPECT_EQ(resumed_by("vCont;c"), std::pair(0U, 0U));
  EXPECT_EQ(resumed_by("vCont;s:2"), std::pair(2U, 2U));
  EXPECT_EQ(resumed_by("vCont;S10:2;c"), std::pair(2U, 0U));
  EXPECT_EQ(resumed_by("vCont;C10:1"), std::pair(0U, 1U));
  EXPECT_EQ(resumed_by("s"), std::pair(3U, 0U));
}

TEST(RspSession, DocumentsComeInPieces) {
  Talk talk;
  std::string whole;
  for (std::string piece = "m"; piece[0] == 'm'; whole += piece.substr(1)) {
    piece = talk.ask(fmt::format("qXfer:threads:read::{:x},7", whole.size()));
  }
  EXPECT_THAT(whole, HasSubstr(R"(<thread id="3" name="toy &#60;3&#62;">idle</thread></threads>)"));
  EXPECT_EQ(talk.ask("qXfer:exec-file:read::0,100"), "l/a $#}* b.elf");
  EXPECT_EQ(talk.ask("T2"), "OK");
  EXPECT_THAT(talk.replies("qRcmd," + to_hex("x")), ElementsAre('O' + to_hex("toy <2>: x"), "OK"));
}

}  // namespace
}  // namespace apevp::rsp
