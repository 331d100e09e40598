#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace apevp {

/// What a node has printed.
class Transcript {
 public:
  /// Gets each line as it is finished, without its newline.
  using Echo = std::function<void(std::string_view line)>;
  /// Text past this is echoed but not kept.
  static constexpr std::size_t kMostKept = std::size_t{16} << 20;

  explicit Transcript(Echo echo) : echo_(std::move(echo)) {}

  void append(std::string_view text);
  /// Echoes an unfinished line.
  void end_line();
  const std::string& text() const { return text_; }

 private:
  Echo echo_;
  std::string text_;
  std::string line_;
};

}  // namespace apevp
