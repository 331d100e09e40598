#include "platforms/native/console.h"

#include <gmock/gmock.h>

#include <array>

namespace apevp {
namespace {

using testing::ElementsAre;

template <class Action>
void inside(Console& console, Action action) {
  console.enter();
  action();
  console.leave();
}

void print(Console& console, const std::string& text) {
  inside(console, [&] { std::fwrite(text.data(), 1, text.size(), stdout); });
}

class Consoles : public testing::Test {
 protected:
  std::vector<std::string> lines;
  Console console{[this](std::string_view line) { lines.emplace_back(line); }};
};

TEST_F(Consoles, KeepBothStreamsInOrderAndApartFromOtherNodes) {
  std::FILE* const real = stdout;
  Console other(nullptr);
  print(console, "a");
  print(other, "x");
  inside(console, [] { std::fputs("b", stderr); });
  print(console, std::string("\0c", 2));
  EXPECT_EQ(console.text(), std::string("ab\0c", 4));
  EXPECT_EQ(other.text(), "x");
  EXPECT_EQ(stdout, real);
}

TEST_F(Consoles, EchoWholeLinesAndTheRestAtTheEnd) {
  print(console, "one\n\ntw");
  print(console, "o\nthree");
  EXPECT_THAT(lines, ElementsAre("one", "", "two"));
  console.finish();
  console.finish();
  EXPECT_THAT(lines, ElementsAre("one", "", "two", "three"));
}

TEST_F(Consoles, EchoAnEndlessLineInPieces) {
  print(console, std::string(100'000, 'x') + '\n');
  EXPECT_THAT(lines, ElementsAre(testing::SizeIs(65'536), testing::SizeIs(100'000 - 65'536)));
}

TEST_F(Consoles, FlushAStreamThatTheProgramBuffered) {
  static std::array<char, 256> buffer;
  inside(console, [] { std::setvbuf(stdout, buffer.data(), _IOFBF, buffer.size()); });
  print(console, "late");
  EXPECT_EQ(console.text(), "");
  console.finish();
  EXPECT_EQ(console.text(), "late");
}

TEST_F(Consoles, SurviveAClosedStream) {
  inside(console, [] { std::fclose(stdout); });
  console.finish();
  print(console, "again");
  EXPECT_EQ(console.text(), "again");
}

TEST(Console, SaysWhereItStoppedKeepingText) {
  Console console(nullptr);
  print(console, std::string(Console::kMostKept, 'x'));
  EXPECT_EQ(console.text().size(), Console::kMostKept);
  print(console, "yy");
  print(console, "z");
  EXPECT_EQ(console.text().substr(Console::kMostKept - 1), "x\n[the rest was not kept]\n");
}

}  // namespace
}  // namespace apevp
