#pragma once

#include <gtest/gtest.h>

#include <string>

#include "models/base/log.h"

namespace apevp::test {

/// The state in which every test starts.
inline void fail_on_warnings() {
  Logger::set_sink([](Level level, const std::string& line) {
    if (level == Level::kWarn) ADD_FAILURE() << "unexpected warning: " << line;
  });
}

/// While it lives, the models' log lines are collected and fail nothing.
class CapturedLog {
 public:
  CapturedLog() {
    Logger::set_sink([this](Level, const std::string& line) { text_ += line + '\n'; });
  }
  CapturedLog(const CapturedLog&) = delete;
  CapturedLog& operator=(const CapturedLog&) = delete;
  ~CapturedLog() { fail_on_warnings(); }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace apevp::test
