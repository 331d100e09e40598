#include "platforms/replay/trace_file.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <tuple>

#include "platforms/config/text.h"
#include "tests/platforms/config/refusal.h"

namespace apevp {
namespace {

using Messages = std::vector<TracedMessage>;
using namespace std::string_literals;

const std::string kHeader = "time_ns,source,destination,bytes\n";

Messages parsed(const std::string& text) {
  TopologyParams torus;
  torus.dims = {4, 3, 2};
  return parse_trace(text, "t.csv", torus);
}

std::string in_utf16(const std::string& ascii, bool big_endian) {
  std::string bytes;
  for (const char letter : ascii) bytes += big_endian ? "\0"s + letter : letter + "\0"s;
  return bytes;
}

TEST(TraceFile, ThousandsMayBeSetOffBySpacesOrApostrophes) {
  const Messages expected{{1'500'250, 0, 1, 1'048'576}};
  for (const char* row : {"1\u00a0500,25;0;1;1\u202f048\u202f576", "1'500.25 ns;0;1;1 024 KiB"}) {
    EXPECT_EQ(parsed("time;from;to;size\n"s + row), expected) << row;
  }
}

TEST(TraceFile, SpellingsReadAlike) {
  const Messages expected{{1'500'000, 1, 23, 4096}, {2'000'250, 5, 0, 0}};
  const std::string clean = kHeader + "1500,1,23,4096\n2000.25,5,0,0\n";
  for (const std::string& text : std::vector<std::string>{
           clean, "2000.25,5,0,0\r1500,1,23,4096",
           "Halo, 24 nodes\n\n1500,1,23,4096,a note\n# a comment\n2000.25,5,0,0\n",
           ",,,,\n,1500,1,23,4096\n,2000.25,5,0,0\n", "1500;1;3,2,1;4096\n2000,25;5,00;0;0\n",
           "# time, src, dst, size\n1500, 1, 23, 4096\n2000.25, 5.0, 0, 0\n",
           "Size (KiB)\tTo\tnote\tFROM\tTime [\u00b5s]\n4\t23\t\t1\t1,5\n0\t0\t\t5\t2,00025\n",
           "time (\xB5s),src_node,dst_node,payload_bytes\n1.5,1,23,4096\n2.00025,5,0,0\n",
           "t,src,dst,len\n1.5 us,\"(1, 0, 0)\",\"3,2,1\",4 KiB\n2000250ps,\"[1,1]\",0,0B\n",
           ("\xEF\xBB\xBFsep=;\r\nRun of 12.3.2024;;;\r\n;;;\r\n\"Time_NS\";\"Source\";Destination;"
            "Bytes\r\n1,5E+03;1;23;4.096\r\n;;;\r\n\r\n2.000,25;5;0;0\r\n"),
           "time;src;dst;bytes\n1.5E+03;1;23;4096,00\n2000,2500001;5;0;-0\n",
           "sep=|\ntime|src|dst|bytes\n1500|1|23|4096\n2000.25|5|0|0\n",
           ("note,time,timestamp,src,dst,bytes\n\"a \"\"b\"\",\nc\",1500,x,1,23,\"4,096\"\n"
            ",\"2,000.25\",,5,0,0\n"),
           "\xFF\xFE" + in_utf16(clean, false), "\xFE\xFF" + in_utf16(clean, true),
           in_utf16(clean, false)}) {
    EXPECT_EQ(test::refusal([&] { EXPECT_TRUE(parsed(text) == expected) << text; }),
              test::kAccepted);
  }
}

TEST(TraceFile, MistakesNameTheLineAndTheCause) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, const char*>>{
           {"", "t.csv:1: found no header"},
           {kHeader, "t.csv:1: the trace has a header but no message"},
           {"Title\ntime,sorce,dst,bytes\n0,0,1,8\n", ":2: the header has no source column"},
           {"a,b,c,d\n0,0,1,8\n", ":1: the header has no time column"},
           {"time_cycles,src,dst,bytes\n0,0,1,8\n", ":1: the header has no time column"},
           {"time_ns,time_us,src,dst,bytes\n", ":1: two columns give the time"},
           {"0 0 1 8\n", ":1: the cells are not separated by"},
           {"x,0,1,8\n0,0,1,8\n", ":1: time: 'x' is not a number"},
           {"0,0,1\n0,0,1,8\n", ":1: bytes: column 4 is empty"},
           {"0,0,0,0,1,0,0,8\n", ":1: the row has 8 cells"},
           {kHeader + "1,5,0,1,8\n", ":2: the row has 5 cells, but the header has 4"},
           {kHeader + "\r\n\r\n0,0,24,8\n", ":4: destination: node 24 does not exist"},
           {kHeader + "0,\"0,3,0\",1,8\n", ":2: source: y coordinate 3 does not exist"},
           {kHeader + "0,-1,1,8\n", ":2: source: '-1' is negative"},
           {kHeader + "-1,0,1,8\n", ":2: time: '-1' is negative"},
           {kHeader + "#REF!,0,1,8\n", ":2: time: '#REF!' is not a number"},
           {kHeader + "1.2.3,0,1,8\n", ":2: time: '1.2.3' is not a number"},
           {kHeader + "12:30,0,1,8\n", ":2: time: '12:30' is not a time"},
           {kHeader + "1e999999999999,0,1,8\n", "is later than 1000000 s"},
           {kHeader + "\"1,500\",0,1,8\n", "could have a decimal comma or a thousands separator"},
           {"1.500;0;1;8\n2,5;0;1;8\n", ":2: time: '2,5' and the earlier '1.500' disagree"},
           {kHeader + "0,0,1,8.5\n", ":2: bytes: '8.5' is not a whole number"},
           {kHeader + "0,0,1,4 KB\n", ":2: bytes: '4 KB' is not a size"},
           {kHeader + "0,0,1,5 GiB\n", ":2: bytes: '5 GiB' is more than 4 GiB"},
           {kHeader + "0,0,1,\"8\n0,0,1,8\n", ":2: a quote is never closed"},
           {"n," + kHeader + "\"\n\n\",0,0,1,8\n,0,0,1,\"8\"x\n", ":5: 'x' follows a closing"},
           {kHeader + "0,0,1,8\n0\0"s, ":3: this is not text"},
           {"PK\x03\x04", ":1: this is a workbook"}}) {
    EXPECT_THAT(test::refusal([&text = text] { parsed(text); }), testing::HasSubstr(message));
  }
}

TEST(TraceFile, RowsOfOneTimeKeepTheirOrder) {
  std::string text;
  Messages early;
  for (std::uint32_t row = 0; row < 100; ++row) {
    text += fmt::format("9,0,0,0\n1,{},0,{}\n", 23 - row % 24, row);
    early.push_back({kNanosecond, 23 - row % 24, 0, row});
  }
  const Messages read = parsed(text);
  EXPECT_TRUE(Messages(read.begin(), read.begin() + 100) == early);
}

TEST(TraceFile, WhatIsWrittenReadsBackThroughAnySpreadsheet) {
  EXPECT_TRUE(rc::check([] {
    Messages messages(*rc::gen::inRange(1, 20));
    for (TracedMessage& message : messages) {
      message = {*rc::gen::inRange<Time>(0, Time{1} << *rc::gen::inRange(1, 59)),
                 *rc::gen::inRange(0U, 24U), *rc::gen::inRange(0U, 24U),
                 *rc::gen::arbitrary<std::uint32_t>()};
    }
    std::string text;
    write_trace(messages, [&](std::string_view piece) { text += piece; });
    const auto perhaps = [] { return *rc::gen::arbitrary<bool>(); };
    if (perhaps()) text.erase(0, kHeader.size());
    if (perhaps()) text = "My trace,,,\n,,,\n" + text + "\n,,,\n";
    if (perhaps()) {
      text = config::replace_all(text, ",", ";");
      if (perhaps()) text = config::replace_all(text, ".", ",");
    } else if (perhaps()) {
      text = config::replace_all(text, ",", "\t");
    }
    if (perhaps()) text = config::replace_all(text, "\n", "\r\n");
    if (perhaps()) text = perhaps() ? "\xEF\xBB\xBF" + text : "\xFF\xFE" + in_utf16(text, false);
    std::stable_sort(messages.begin(), messages.end(), [](const auto& a, const auto& b) {
      return std::tie(a.time, a.source) < std::tie(b.time, b.source);
    });
    RC_ASSERT(parsed(text) == messages);
  }));
}

TEST(TraceFile, AnyTextIsReadWithinTheLimitsOrRefusedWithALine) {
  EXPECT_TRUE(rc::check([] {
    std::string text = kHeader + "1.5,0,\"1,1\",64\n2e3,1,0,4 KiB\n";
    for (int edits = *rc::gen::inRange(1, 6); edits > 0; --edits) {
      text.replace(*rc::gen::inRange<std::size_t>(0, text.size()), *rc::gen::inRange(0, 2), 1,
                   *rc::gen::elementOf("0199,;.\t\"\r\n-e #(\xFF\0"s));
    }
    try {
      for (const TracedMessage& message : parsed(text)) {
        RC_ASSERT(message.time <= kEndOfTime && message.bytes <= kLargestTracedMessage);
        RC_ASSERT(std::max(message.source, message.destination) < 24U);
      }
    } catch (const InputError& error) {
      RC_ASSERT(testing::Value(error.what(), testing::ContainsRegex("^t.csv:[1-9]: ")));
    }
  }));
}

}  // namespace
}  // namespace apevp
