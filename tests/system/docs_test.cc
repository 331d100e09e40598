// Runs the manual. docs/architecture.md says how its code blocks are marked.
#include <gmock/gmock.h>

#include <algorithm>
#include <cctype>
#include <regex>
#include <sstream>

#include "tests/system/workspace.h"

namespace apevp::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

struct Block {
  std::string language;
  std::string mark;
  std::string text;
};

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<Block> blocks_of(const std::string& page) {
  std::vector<Block> blocks;
  bool inside = false;
  for (const std::string& line : lines_of(read_text(kSourceDir / page))) {
    if (line.rfind("```", 0) == 0) {
      inside = !inside;
      if (!inside) continue;
      Block& block = blocks.emplace_back();
      std::istringstream(line.substr(3)) >> block.language >> block.mark;
    } else if (inside) {
      blocks.back().text += line + '\n';
    }
  }
  return blocks;
}

Words all_pages() {
  Words pages{"README.md"};
  for (const auto& entry : fs::recursive_directory_iterator(kSourceDir / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back(fs::relative(entry, kSourceDir));
  }
  std::sort(pages.begin(), pages.end());
  return pages;
}

Words pages_with_commands() {
  Words pages;
  for (const std::string& page : all_pages()) {
    const std::vector<Block> blocks = blocks_of(page);
    const auto runs = [](const Block& each) {
      return each.language == "sh" && each.mark != "no-test";
    };
    if (std::any_of(blocks.begin(), blocks.end(), runs)) pages.push_back(page);
  }
  return pages;
}

bool has_heading(const fs::path& page, const std::string& anchor) {
  for (const std::string& line : lines_of(read_text(page))) {
    if (line.rfind('#', 0) != 0) continue;
    std::string slug;
    for (const char letter : line.substr(line.find(' ') + 1)) {
      if (letter == ' ' || letter == '-') slug += '-';
      if (letter == '_' || std::isalnum(letter) != 0) slug += static_cast<char>(tolower(letter));
    }
    if (slug == anchor) return true;
  }
  return false;
}

class Manual : public Workspace, public testing::WithParamInterface<std::string> {
 protected:
  Manual() {
    fs::create_directory(folder() / "scripts");
    fs::create_symlink(program(), folder() / "scripts" / "apevp");
    for (const char* name : {"mutate", "prove", "synthesize"}) {
      fs::create_symlink(kSourceDir / "scripts" / name, folder() / "scripts" / name);
    }
    fs::create_symlink(kBinaryDir, folder() / "build");
  }

  void follow(const Block& block) {
    const std::string value = block.mark.substr(block.mark.find('=') + 1);
    if (block.mark.rfind("file=", 0) == 0) {
      write(value, block.text);
    } else if (block.mark == "output") {
      for (const std::string& line : lines_of(block.text)) EXPECT_THAT(printed_, HasSubstr(line));
    } else if (block.language == "diff") {
      const std::string patch = folder() / write("change.diff", block.text);
      const Finished finished = execute(
          {"patch", "--dry-run", "--force", "--fuzz=0", "-p1", "-d", kSourceDir, "-i", patch});
      EXPECT_EQ(finished.status, 0) << finished;
    } else if (block.language == "sh" && block.mark != "no-test") {
      const Finished finished = execute({"bash", "-ec", "PATH=$PWD/scripts:$PATH\n" + block.text});
      EXPECT_EQ(finished.status, value.empty() ? 0 : std::stoi(value)) << block.text << finished;
      printed_ = finished.out + finished.err;
    }
  }

 private:
  std::string printed_;
};

TEST_P(Manual, CommandsWork) {
  for (const Block& block : blocks_of(GetParam())) follow(block);
}

INSTANTIATE_TEST_SUITE_P(Page, Manual, testing::ValuesIn(pages_with_commands()),
                         [](const auto& page) {
                           return std::regex_replace(page.param, std::regex("\\W"), "_");
                         });

TEST(ManualText, LinksLeadSomewhere) {
  const std::regex link(R"(\]\(([^):#]*)(?:#([^)]*))?\))");
  for (const std::string& page : all_pages()) {
    const fs::path path = kSourceDir / page;
    const std::string text = read_text(path);
    for (std::sregex_iterator it(text.begin(), text.end(), link), end; it != end; ++it) {
      const fs::path target = it->length(1) == 0 ? path : path.parent_path() / it->str(1);
      EXPECT_TRUE(fs::exists(target) && (it->length(2) == 0 || has_heading(target, it->str(2))))
          << page << ": " << it->str();
    }
  }
}

TEST(ManualText, TheRegisterPageIsCurrent) {
  EXPECT_TRUE(read_text(kSourceDir / "docs/reference/registers.md") ==
              read_text(kBinaryDir / "generated/registers.md"))
      << "run: cmake --build build --target manual";
}

}  // namespace
}  // namespace apevp::test
