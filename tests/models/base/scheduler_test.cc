// The timing wheel, and the scheduler, wake-ups and timers on top of it.
#include <gmock/gmock.h>

#include <deque>
#include <queue>
#include <tuple>

#include "tests/models/simulation.h"

namespace apevp::test {
namespace {

using testing::ElementsAre;

/// Notes the times at which it is called.
struct Recorder {
  void note() { times.push_back(now()); }
  Callback callback() { return Callback::to<&Recorder::note>(this); }

  std::vector<Time> times;
};

/// The parameter is how far ahead events lie: in the open slot, on the ring, or beyond it.
class TimingWheelOrder : public testing::TestWithParam<unsigned> {};

TEST_P(TimingWheelOrder, MatchesAPriorityQueue) {
  using Entry = std::tuple<Time, Phase, std::size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> reference;
  TimingWheel wheel;
  Random random(1, "wheel");
  std::deque<std::size_t> ids;
  Time time = 0;
  const auto push = [&] {
    const Time due = time + random.below(Time{1} << random.below(GetParam() + 1));
    const auto phase = static_cast<Phase>(random.below(3));
    ids.push_back(ids.size());
    reference.emplace(due, phase, ids.back());
    wheel.push(due, phase, {nullptr, &ids.back()});
  };

  for (int i = 0; i < 200; ++i) push();
  while (!reference.empty()) {
    const auto [due, phase, id] = reference.top();
    reference.pop();
    ASSERT_EQ(wheel.next_time(), due);
    Callback callback;
    ASSERT_FALSE(due > time && wheel.pop(due - 1, callback));
    time = due;
    ASSERT_TRUE(wheel.pop(time, callback));
    ASSERT_EQ(*static_cast<std::size_t*>(callback.object), id);
    const std::uint64_t successors = reference.size() < 100 ? 2 : random.below(3);
    for (std::uint64_t i = 0; i < successors && ids.size() < 20'000; ++i) push();
  }
  EXPECT_EQ(wheel.next_time(), kNever);
}

INSTANTIATE_TEST_SUITE_P(HorizonLog2, TimingWheelOrder, testing::Values(3, 12, 23, 40));

TEST(Scheduler, OrdersOneInstantByPhaseThenByInsertion) {
  struct Step {
    void run() const { *order += letter; }
    std::string* order;
    char letter;
  };
  std::string order;
  std::deque<Step> steps;
  for (const auto& [letter, phase] :
       {std::pair{'d', Phase::kArbitration}, std::pair{'b', Phase::kAction},
        std::pair{'c', Phase::kAction}, std::pair{'a', Phase::kArrival}}) {
    steps.push_back({&order, letter});
    Scheduler::instance().at(500, phase, Callback::to<&Step::run>(&steps.back()));
  }
  run_to_rest();
  EXPECT_EQ(order, "abcd");
  EXPECT_EQ(now(), 500U);
}

TEST(Scheduler, TakesAnEarlierEventBetweenRuns) {
  Recorder recorder;
  after(kMillisecond, [&] { recorder.note(); });
  run_for(100);
  after(50, [&] { recorder.note(); });
  run_to_rest();
  EXPECT_THAT(recorder.times, ElementsAre(150, kMillisecond));
}

TEST(Wakeup, FiresOnceAtTheEarliestRequest) {
  Recorder recorder;
  Wakeup wakeup(Phase::kAction, recorder.callback());
  for (const Time time : {300, 100, 200, 100}) wakeup.request(time);
  run_to_rest();
  EXPECT_THAT(recorder.times, ElementsAre(100));
}

TEST(Wakeup, FiresOnceWhenAskedAgainForADroppedTime) {
  Recorder recorder;
  Wakeup wakeup(Phase::kAction, recorder.callback());
  wakeup.request(300);
  wakeup.request(100);
  after(200, [&] { wakeup.request(300); });
  run_to_rest();
  EXPECT_THAT(recorder.times, ElementsAre(100, 300));
}

TEST(Timer, FiresAtItsLatestDeadlineAlone) {
  Recorder recorder;
  Timer postponed(recorder.callback());
  Timer advanced(recorder.callback());
  postponed.start(100);
  advanced.start(900);
  after(50, [&] {
    postponed.start(400);
    advanced.start(200);
  });
  run_to_rest();
  EXPECT_THAT(recorder.times, ElementsAre(200, 400));
  EXPECT_FALSE(postponed.running());
}

TEST(Timer, KeepsNoSimulationAliveOnceStopped) {
  Recorder recorder;
  Timer timer(recorder.callback());
  timer.start(kMillisecond);
  after(50, [&] { timer.stop(); });
  run_to_rest();
  EXPECT_THAT(recorder.times, ElementsAre());
  EXPECT_EQ(now(), 50U);
}

TEST(Timer, RestartsAfterTimeHasPassedItsOldDeadline) {
  Recorder recorder;
  Timer timer(recorder.callback());
  timer.start(100);
  timer.stop();
  run_for(kMillisecond);
  timer.start(2 * kMillisecond);
  run_to_rest();
  EXPECT_THAT(recorder.times, ElementsAre(2 * kMillisecond));
}

}  // namespace
}  // namespace apevp::test
