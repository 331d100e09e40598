#include "models/base/log.h"

#include <iostream>

#include "models/base/scheduler.h"

namespace apevp {
namespace {

// One mistake in a loop would otherwise bury everything else.
constexpr unsigned kWarningsShown = 50;

Logger::Sink& sink() {
  static Logger::Sink instance;
  return instance;
}

}  // namespace

std::array<Level, kComponentNames.size()> Logger::levels_{
    Level::kWarn, Level::kWarn, Level::kWarn, Level::kWarn, Level::kWarn,
    Level::kWarn, Level::kWarn, Level::kWarn, Level::kWarn, Level::kWarn};
HeldWarnings* Logger::held_ = nullptr;

void Logger::set_level(Component component, Level level) {
  levels_[static_cast<std::size_t>(component)] = level;
}

void Logger::set_sink(Sink new_sink) { sink() = std::move(new_sink); }

void Logger::write(Level level, const std::string& text) const {
  if (level == Level::kWarn && held_ != nullptr) return held_->warnings_.push_back({*this, text});
  const std::string line = fmt::format("{}: {}: {}: {}", format_time(Scheduler::time()), source_,
                                       kLevelNames[static_cast<std::size_t>(level)], text);
  if (sink()) return sink()(level, line);

  // std::cerr keeps the real stream while a native program has `stderr` pointing at its console.
  static std::array<unsigned, kComponentNames.size()> warnings{};
  const auto component = static_cast<std::size_t>(component_);
  const unsigned count = enabled(Level::kInfo) ? 0 : ++warnings[component];
  if (count <= kWarningsShown) std::cerr << line + '\n';
  if (count == kWarningsShown) {
    std::cerr << fmt::format("further {0} warnings are hidden; --log {0}=info shows them all\n",
                             kComponentNames[component]);
  }
}

}  // namespace apevp
