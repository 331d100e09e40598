#include "platforms/cosim/stimulus_file.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "platforms/config/input_error.h"
#include "platforms/config/text.h"
#include "rtl/cosim/bench.h"

namespace apevp {
namespace {

using testing::HasSubstr;

const std::vector<cosim::Action> kActions{
    {"send", {{"length", 16, 0, 4096}, {"end", 0, 0, 0, {"near", "far"}}}}, {"plug", {}}};

std::string respelled(const std::string& text) {
  return spell_stimulus(parse_stimulus(text, "s.txt", kActions), kActions);
}

TEST(StimulusFile, OrdinarySpellingsReadAlike) {
  const std::string clean = "5 send length=1024 end=far\n9 reset\n0 plug\ndrain\n";
  EXPECT_EQ(respelled(clean), clean);
  for (const std::string& text :
       {"\uFEFF" + clean, config::replace_all(clean, "\n", "\r\n"),
        config::replace_all(clean, " ", "\t "), config::replace_all(clean, " ", "\u00A0"),
        std::string("# café\n\n5 SEND End=FAR length=1KiB # one\n0x9 reset\n0 plug")}) {
    EXPECT_EQ(respelled(text), clean) << text;
  }
}

TEST(StimulusFile, AMistakeIsNamedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"1 sned", "did you mean send"},
      {"1 send lenght=3", "did you mean length"},
      {"1 send length=4097", "from 0 to 4096"},
      {"1 send end=left", "near or far"},
      {"1 send length", "NAME=VALUE"},
      {"1 send length=1 length=2", "repeated"},
      {"0 send", "comes after cycle 1"},
      {"send", "CYCLE ACTION"},
      {"soon send", "soon"},
      {"999999999999 send", "last cycle"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { respelled("1 plug\n" + mistake.first); },
                testing::ThrowsMessage<InputError>(
                    testing::AllOf(HasSubstr("s.txt:2: "), HasSubstr(mistake.second))));
  }
  EXPECT_THROW(respelled("# nothing\n"), InputError);
}

RC_GTEST_PROP(StimulusFile, AnyTextIsReadOrRefused, ()) {
  const auto piece = rc::gen::oneOf(
      rc::gen::element<std::string>("\n", " ", "=", "1", "send", "length", "reset", "drain", "#"),
      rc::gen::arbitrary<std::string>());
  std::string text = "0 plug\n";
  for (const std::string& each : *rc::gen::container<std::vector<std::string>>(piece)) text += each;
  try {
    const std::string spelled = respelled(text);
    RC_ASSERT(respelled(spelled) == spelled);
  } catch (const InputError& error) {
    RC_ASSERT(std::string(error.what()).rfind("s.txt:", 0) == 0U);
  }
}

TEST(StimulusFile, EachBenchsRandomStimulusCanBeSavedAndRead) {
  for (const auto make :
       {cosim::make_link_bench, cosim::make_router_bench, cosim::make_dma_bench}) {
    const std::unique_ptr<cosim::Bench> bench = make({});
    Random random(1, "stimulus");
    const std::string text =
        spell_stimulus(bench->random_stimulus(random, 2000, false), bench->actions());
    EXPECT_TRUE(spell_stimulus(parse_stimulus(text, "s.txt", bench->actions()), bench->actions()) ==
                text);
  }
}

}  // namespace
}  // namespace apevp
