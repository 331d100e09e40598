#include "platforms/study/study.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "platforms/study/shell_words.h"
#include "tests/platforms/config/refusal.h"

namespace apevp::study {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Study parse(const std::string& rest) {
  return parse_study("platform: dnp\ncommand: bench bandwidth\n" + rest, "s.yaml");
}

RC_GTEST_PROP(ShellWords, SplitUndoesJoin, (const std::vector<std::string>& words)) {
  RC_ASSERT(split_words(join_words(words)) == words);
}

TEST(ShellWords, QuotesJoinAndNothingExpands) {
  EXPECT_THAT(split_words(R"( a\ b "c \"d\" \e"'$f' '' $HOME;* )"),
              ElementsAre("a b", R"(c "d" \e$f)", "", "$HOME;*"));
  EXPECT_THAT(test::refusal([] { split_words("a 'b"); }), HasSubstr("never closed"));
}

TEST(StudyFile, ValuesGetOneSpellingAndTheLastAxisChangesFastest) {
  const Study study = parse_study(
      "\xEF\xBB\xBFplatform: dnp\r\ncommand: check\r\nvary:\r\n  link: {buffer: [0x2000, "
      "16KiB]}\r\n"
      "  bus:\r\n  - {name: old}\r\n  - {gen: 3, topology.dims: [4, 2]}\r\n",
      "s.yaml");
  std::vector<std::string> labels;
  for (std::size_t point = 0; point < study.points(); ++point) {
    labels.push_back(study.choices_of(point)[0]->label + '/' + study.choices_of(point)[1]->label);
  }
  EXPECT_THAT(labels, ElementsAre("8 KiB/old", "8 KiB/bus.gen=3, topology.dims=4x2x1", "16 KiB/old",
                                  "16 KiB/bus.gen=3, topology.dims=4x2x1"));
}

TEST(StudyFile, AMistakeNamesItsLine) {
  const std::string vary = "vary: {seed: [1]}\n";
  std::string hundred = "[0";
  for (int value = 1; value <= 100; ++value) hundred += ", " + std::to_string(value);
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "s.yaml:1: 'vary' is missing"},
      {"vray: {}", "s.yaml:3: unknown key 'vray'; did you mean vary?"},
      {"vary:\n  link.bufer: [1]", "s.yaml:4: unknown key 'link.bufer'; did you mean link.buffer?"},
      {"vary:\n  link.latency:\n  - 1 us\n  - 2", "s.yaml:6: link.latency: "},
      {"vary:\n  bus.gen: 3", "s.yaml:4: bus.gen: expected a list"},
      {"vary:\n  bus.gen: []", "s.yaml:4: bus.gen: expected a list"},
      {"vary:\n  link.buffer: [8 KiB, 8192]", "s.yaml:4: link.buffer: '8 KiB' is repeated"},
      {"vary:\n  bus.gen: [2]\n  case: [{bus.gen: 3}]", "s.yaml:5: 'bus.gen' is varied twice"},
      {"vary:\n  seed: " + hundred + "]\n  --from: " + hundred + "]", "s.yaml:5: with --from"},
      {vary + "set: {link.lanes: many}", "s.yaml:4: link.lanes: "},
      {vary + "goal: {smalest: x}", "s.yaml:4: goal.smalest: unknown key; did you mean smallest?"},
      {vary + "goal: {smallest: x, metric: y}", "s.yaml:4: goal: 'metric' goes with"},
      {vary + "goal: {smallest: x, metric: y_ns, at_most: 1 Gb/s}", "s.yaml:4: goal.at_most: "},
      {vary + "goal: {smallest: x, metric: y, at_most: 95%}", "105%"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(test::refusal([&] { parse(mistake.first); }), HasSubstr(mistake.second));
  }
}

class Goals : public testing::Test {
 protected:
  void add(const std::string& buffer, int gen, int seed, double bandwidth,
           const char* status = "ok") {
    const Json labels{
        {"link.buffer", buffer}, {"bus.gen", std::to_string(gen)}, {"seed", std::to_string(seed)}};
    rows_.push_back(
        {{"point", labels},
         {"labels", labels},
         {"status", status},
         {"results", Json::array({{{"size_bytes", 32}, {"bandwidth_gbps", 1}},
                                  {{"size_bytes", 64}, {"bandwidth_gbps", bandwidth}}})}});
    buffers_.emplace_back(buffer);
  }

  Json answer(const std::string& goal) const {
    const Study study = parse("vary: {seed: [1]}\ngoal: {smallest: link.buffer, " + goal + "}");
    return answer_goal(study.goal.value_or(Goal{}), rows_, buffers_);
  }

  Json rows_ = Json::array();
  std::vector<Json> buffers_;
};

TEST_F(Goals, TheCheapestPointWithinTheBoundWins) {
  add("1 MiB", 3, 1, 100);
  add("4 KiB", 3, 1, 100, "timeout");
  add("8 KiB", 3, 1, 99);  // a lucky seed
  add("8 KiB", 3, 2, 81);
  add("16 KiB", 2, 1, 95);
  add("16 KiB", 3, 1, 96);
  const auto winner = [&](const std::string& bound, std::size_t group = 0) {
    return answer("metric: bandwidth_gbps, " + bound)["answers"][group].value("rows", Json());
  };
  EXPECT_EQ(winner("at_least: 95%"), Json::array({4}));
  EXPECT_EQ(winner("at_least: 100%"), Json::array({0}));
  EXPECT_EQ(winner("at_least: 11.25 GB/s"), Json::array({2, 3}));
  EXPECT_EQ(winner("at_least: 101"), Json());
  EXPECT_EQ(winner("at_least: 100%, where: {size_bytes: 32 B}"), Json::array({2, 3}));
  EXPECT_EQ(winner("at_least: 100%, for_each: bus.gen", 1), Json::array({4}));
  EXPECT_EQ(winner("at_least: 49, rows: mean"), Json::array({0}));
  EXPECT_THAT(label_of(answer("metric: bandwith, at_least: 1")["error"]),
              HasSubstr("did you mean bandwidth_gbps?"));
}

}  // namespace
}  // namespace apevp::study
