#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "models/watch/overview.h"
#include "models/watch/sickness.h"

namespace apevp {
namespace {

constexpr Rhythm kRhythm{5, 16};

RC_GTEST_PROP(ValidBit, ReadsAsIfEveryBeatWereSimulated, ()) {
  ValidBit bit;
  bool set = false;
  bool writing = false;
  bool reading = false;
  Time promised_miss = kNever;
  for (Time now = kRhythm.start + 1; now < 200; ++now) {
    const Time phase = (now - kRhythm.start) % kRhythm.period;
    if (writing && (phase == 4 || phase == 12)) set = true;
    if (reading && phase == 0) {
      if (!writing) RC_ASSERT(set == (now < promised_miss));
      set = false;
    }
    RC_ASSERT(bit.is_set(now) == set);
    const int choice = *rc::gen::resize(100, rc::gen::inRange(0, 100));
    if (choice < 4) bit.drive(kRhythm, writing = choice % 2 != 0, reading = choice < 2, now);
    if (choice == 4 || choice == 5) bit.force(set = choice == 4, now);
    if (choice <= 5) promised_miss = bit.first_miss(now);
  }
}

TEST(Sickness, NeedsEnoughFaultsWithinOnePeriod) {
  Sickness link;
  link.add_faults(2, 3, kRhythm, 20);
  link.add_faults(2, 3, kRhythm, 21);
  EXPECT_EQ(link.due(), kNever);
  link.add_faults(1, 3, kRhythm, 36);
  EXPECT_EQ(link.due(), 37);
  link.turn(kRhythm);
  EXPECT_TRUE(link.is_sick());
  EXPECT_EQ(link.due(), 53);
  link.add_faults(1, 3, kRhythm, 40);
  EXPECT_EQ(link.due(), 69);
}

TEST(Sickness, EachRelapseLastsTwiceAsLongAndTheLastForGood) {
  Sickness link;
  Time now = kRhythm.start;
  for (std::uint32_t bout = 1;; ++bout) {
    link.add_faults(1, 1, kRhythm, now);
    now = link.due();
    link.turn(kRhythm);
    if (bout == regs::kWatchdogRelapses) break;
    ASSERT_EQ(link.due() - now, kRhythm.period << (bout - 1));
    now = link.due();
    link.turn(kRhythm);
  }
  EXPECT_TRUE(link.is_sick());
  EXPECT_EQ(link.due(), kNever);
}

TEST(Overview, IgnoresCopiesLateReportsAndSecondWitnesses) {
  namespace field = regs::diagnostic;
  Overview overview(nullptr, 0);
  const auto news = [&](std::uint32_t reporter, std::uint32_t serial, WatchHealth health) {
    regs::Diagnostic report;
    report.set(field::kReporter, reporter).set(field::kSerial, serial).set(field::kRouter, 7);
    report.set(field::kSubject, WatchSubject::kHost).set(field::kHealth, health);
    return overview.take(report).size();
  };
  EXPECT_EQ(news(1, 2, WatchHealth::kBroken), 1);
  EXPECT_EQ(news(1, 2, WatchHealth::kBroken), 0);
  EXPECT_EQ(news(1, 1, WatchHealth::kSick), 0);
  EXPECT_EQ(news(2, 1, WatchHealth::kBroken), 0);
  EXPECT_EQ(news(2, 2, WatchHealth::kNormal), 1);
  EXPECT_EQ(news(1, 2, WatchHealth::kBroken), 0);
}

}  // namespace
}  // namespace apevp
