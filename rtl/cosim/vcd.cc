#include "rtl/cosim/vcd.h"

#include <fmt/core.h>
#include <utility>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <queue>
#include <sstream>
#include <system_error>
#include <unordered_map>

#include "models/base/time.h"

namespace apevp::cosim {
namespace {

class VcdFile final : public plugin::WaveFile {
 public:
  explicit VcdFile(const std::string& path) : file_(path) { file_ << "$timescale 1ps $end\n"; }

  void enter(const std::string& scope) override { file_ << "$scope module " << scope << " $end\n"; }
  void leave() override { file_ << "$upscope $end\n"; }
  std::uint32_t declare(const std::string& name, unsigned width, std::uint32_t same_as) override {
    const std::uint32_t signal = same_as != 0 ? same_as : ++signals_;
    file_ << fmt::format("$var wire {} {} {} $end\n", width, code_of(signal), name);
    return signal;
  }
  void advance(std::uint64_t picoseconds) override {
    end_definitions();
    file_ << '#' << picoseconds << '\n';
  }
  void change(std::uint32_t signal, const char* bits) override {
    const bool scalar = bits[1] == '\0';
    file_ << (scalar ? "" : "b") << bits << (scalar ? "" : " ") << code_of(signal) << '\n';
  }
  void close() override {
    end_definitions();
    file_.close();
    if (!file_) throw std::system_error(errno, std::generic_category());
  }

 private:
  static std::string code_of(std::uint32_t signal) {
    constexpr std::uint32_t kPrintable = '~' - '!' + 1;
    std::string code;
    for (; signal != 0; signal /= kPrintable) code += static_cast<char>('!' + signal % kPrintable);
    return code;
  }
  void end_definitions() {
    if (!std::exchange(defined_, true)) file_ << "$enddefinitions $end\n";
  }

  std::ofstream file_;
  std::uint32_t signals_ = 0;
  bool defined_ = false;
};

class Reader {
 public:
  explicit Reader(const std::string& path) : file_(path) {
    if (!file_) throw std::system_error(errno, std::generic_category(), path);
  }

  /// Copies what lies within the outermost scope.
  void copy_definitions(plugin::WaveFile& merged) {
    int depth = 0;
    for (std::string line; std::getline(file_, line);) {
      std::string keyword;
      std::string kind;
      std::istringstream words(line);
      words >> keyword >> kind;
      if (keyword == "$enddefinitions") break;
      if (std::string scope; keyword == "$scope" && words >> scope && depth++ > 0) {
        merged.enter(scope);
      }
      if (keyword == "$upscope" && --depth > 0) merged.leave();
      if (keyword == "$var" && kind != "real") copy_variable(words, merged);
    }
    copy_changes(merged);
  }

  /// Copies the changes up to the next time.
  void copy_changes(plugin::WaveFile& merged) {
    next_time_ = kNever;
    while (std::getline(file_, line_)) {
      if (line_.empty() || line_[0] == 'r') continue;
      if (line_[0] == '#') {
        next_time_ = std::stoull(line_.substr(1));
        return;
      }
      const bool scalar = line_[0] != 'b';
      const std::size_t end = scalar ? 1 : line_.find(' ');
      const auto signal = signals_.find(line_.substr(scalar ? end : end + 1));
      if (signal == signals_.end()) continue;
      line_.resize(end);
      merged.change(signal->second, &line_[scalar ? 0 : 1]);
    }
  }

  Time next_time() const { return next_time_; }

 private:
  void copy_variable(std::istream& words, plugin::WaveFile& merged) {
    unsigned width = 0;
    std::string code;
    std::string name;
    std::string range;
    words >> width >> code >> name >> range;
    std::uint32_t& signal = signals_[code];
    signal = merged.declare(range == "$end" ? name : name + ' ' + range, width, signal);
  }

  std::ifstream file_;
  std::string line_;
  std::unordered_map<std::string, std::uint32_t> signals_;
  Time next_time_ = kNever;
};

// Leaves and enters only the scopes in which two paths differ.
void move_to(const std::string& dotted, std::vector<std::string>& open, plugin::WaveFile& merged) {
  std::vector<std::string> wanted;
  std::istringstream names(dotted);
  for (std::string name; std::getline(names, name, '.');) wanted.push_back(name);
  const auto [kept, fresh] = std::mismatch(open.begin(), open.end(), wanted.begin(), wanted.end());
  std::for_each(kept, open.end(), [&](const std::string&) { merged.leave(); });
  std::for_each(fresh, wanted.end(), [&](const std::string& name) { merged.enter(name); });
  open = wanted;
}

}  // namespace

std::unique_ptr<plugin::WaveFile> create_vcd(const std::string& path) {
  return std::make_unique<VcdFile>(path);
}

void merge_vcds(const std::vector<VcdPart>& parts, plugin::WaveFile& merged) {
  std::vector<Reader> readers;
  std::vector<std::string> open;
  using Turn = std::pair<Time, std::size_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (const VcdPart& part : parts) {
    move_to(part.scope, open, merged);
    readers.emplace_back(part.path).copy_definitions(merged);
    turns.emplace(readers.back().next_time(), readers.size() - 1);
  }
  move_to("", open, merged);
  for (Time now = kNever; !turns.empty() && turns.top().first != kNever;) {
    const auto [time, index] = turns.top();
    turns.pop();
    if (std::exchange(now, time) != time) merged.advance(time);
    readers[index].copy_changes(merged);
    turns.emplace(readers[index].next_time(), index);
  }
}

}  // namespace apevp::cosim
