#include "platforms/config/units.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "platforms/config/nearest.h"
#include "tests/platforms/config/refusal.h"

namespace apevp {
namespace {

using testing::HasSubstr;

template <class Parse>
void expect_refused(Parse parse, std::initializer_list<const char*> texts, const char* cause) {
  for (const char* text : texts) {
    EXPECT_THAT(test::refusal([&] { parse(text); }), HasSubstr(cause)) << text;
  }
}

TEST(Units, TimesReadAlike) {
  for (const char* text :
       {"1500 ns", "1.5us", "1.5 \u00b5s", "1.5 \u03bcs", "1.5\u00a0us", "+1.5 US", "1.5e-6 s",
        ".0015ms", "1_500_000 ps", " 1.50 usec ", "0x5dc ns"}) {
    EXPECT_EQ(parse_time(text), 1'500'000U) << text;
  }
}

TEST(Units, SizesTellDecimalFromBinary) {
  for (const char* text : {"32768", "0x8000", "32 KiB", "32kib", "32768B", "0.03125 MiB"}) {
    EXPECT_EQ(parse_size(text), 32768U) << text;
  }
  EXPECT_EQ(parse_size("32 kB"), 32'000U);
  EXPECT_EQ(parse_size("2 GB"), 2'000'000'000U);
  expect_refused(parse_size, {"32 KB", "32K", "32 kb", "32 Mb", "32 ns"},
                 "is not a size: use B, KiB");
}

TEST(Units, RatesTellBitsFromBytes) {
  for (const char* text :
       {"8 Gb/s", "8Gbps", "8 gbps", "8 Gbit/s", "8000 Mb/s", "1 GB/s", "1GBps"}) {
    EXPECT_EQ(parse_rate(text), 8'000'000'000U) << text;
  }
  EXPECT_EQ(parse_rate("1 KiB/s"), 8192U);
  expect_refused(parse_rate, {"8 GT/s", "8 GHz", "8 Gb", "8 GBPS"}, "is not a data rate");
}

TEST(Units, LeadingZerosAreNotOctal) { EXPECT_EQ(parse_count("010"), 10U); }

TEST(Units, OnlySizesMayLackAUnit) {
  for (const auto parse : {parse_time, parse_rate, parse_frequency}) {
    expect_refused(parse, {"100", "0", "1e3"}, "needs a unit");
  }
  expect_refused(parse_count, {"4 B", "4 4", "1.2.3", "1e"}, "is not a count");
}

TEST(Units, NothingIsRounded) {
  EXPECT_EQ(parse_time("9007.199254740993 s"), 9'007'199'254'740'993U);  // 2^53 + 1
  EXPECT_EQ(parse_frequency("156.25 MHz"), 156'250'000U);
  expect_refused(parse_time, {"0.5 ps", "1.0001 ns", "1e-99999999999999999999 s"}, "whole number");
  expect_refused(parse_size, {"1.5", "0.1 KiB"}, "whole number of bytes");
}

TEST(Units, OverflowIsRefused) {
  EXPECT_EQ(parse_count("18446744073709551615"), ~std::uint64_t{0});
  expect_refused(parse_size,
                 {"18446744073709551616", "0x10000000000000000", "16777216 TiB", "1e20",
                  "1e99999999999999999999"},
                 "too large");
  // 2^128 + 1, which an unchecked accumulator would take for 1.
  expect_refused(parse_count, {"340282366920938463463374607431768211457"}, "too many digits");
}

TEST(Units, NumbersAreFiniteAndNotNegative) {
  EXPECT_EQ(parse_number("1e-05"), 1e-5);
  EXPECT_EQ(parse_number("0.30"), 0.3);
  EXPECT_EQ(parse_number("010"), 10);
  expect_refused(parse_number, {"nan", ".nan", "inf", "", ".", "0x", "1 ns"}, "is not a number");
  expect_refused(parse_number, {"1e999", "1e-999"}, "too large or too small");
  expect_refused(parse_number, {"-1"}, "is negative");
  expect_refused(parse_time, {"-1 ns"}, "is negative");
}

TEST(Units, SpellingsAreShort) {
  EXPECT_EQ(spell_time(1'050'000), "1.05 us");
  EXPECT_EQ(spell_time(0), "0 ns");
  EXPECT_EQ(spell_size(16384), "16 KiB");
  EXPECT_EQ(spell_size(4144), "4144 B");
  EXPECT_EQ(spell_rate(800'000'000), "0.8 Gb/s");
  EXPECT_EQ(spell_frequency(156'250'000), "156.25 MHz");
}

TEST(Units, EverySpellingParsesBack) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed, std::uint8_t shift) {
    for (const std::uint64_t value : {seed, seed << shift % 64, seed % 1000 * 1'000'000}) {
      RC_ASSERT(parse_time(spell_time(value)) == value);
      RC_ASSERT(parse_size(spell_size(value)) == value);
      RC_ASSERT(parse_rate(spell_rate(value)) == value);
      RC_ASSERT(parse_frequency(spell_frequency(value)) == value);
    }
  }));
}

TEST(NearestName, FindsSlipsAndParts) {
  const std::vector<std::string> names{"lanes", "lane_rate", "latency", "bit_error_rate"};
  EXPECT_EQ(nearest_name("lane_rte", names), "lane_rate");
  EXPECT_EQ(nearest_name("LATNECY", names), "latency");
  EXPECT_EQ(nearest_name("lane", names), "lanes");
  EXPECT_EQ(nearest_name("error", names), "bit_error_rate");
  EXPECT_EQ(nearest_name("lanes", {}), "");
}

}  // namespace
}  // namespace apevp
