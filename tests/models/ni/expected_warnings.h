#pragma once

#include <map>
#include <vector>

#include "tests/support/warnings.h"

namespace apevp::test {

/// While it lives, each warning must hold one of these texts, and each text must turn up.
class ExpectedWarnings {
 public:
  ExpectedWarnings(std::initializer_list<std::string> texts)
      : ExpectedWarnings(std::vector(texts)) {}
  explicit ExpectedWarnings(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) seen_[text] = false;
    Logger::set_sink([this](Level level, const std::string& line) {
      if (level == Level::kWarn) match(line);
    });
  }
  ExpectedWarnings(const ExpectedWarnings&) = delete;
  ExpectedWarnings& operator=(const ExpectedWarnings&) = delete;
  ~ExpectedWarnings() {
    fail_on_warnings();
    for (const auto& [text, seen] : seen_) EXPECT_TRUE(seen) << "no warning says: " << text;
  }

 private:
  void match(const std::string& line) {
    bool expected = false;
    for (auto& [text, seen] : seen_) {
      if (line.find(text) != std::string::npos) expected = seen = true;
    }
    EXPECT_TRUE(expected) << "unexpected warning: " << line;
  }

  std::map<std::string, bool> seen_;
};

}  // namespace apevp::test
