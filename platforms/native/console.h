#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <string_view>

namespace apevp {

/// What a native program prints, on either of its two streams.
class Console {
 public:
  /// Gets each line as it is finished, without its newline.
  using Echo = std::function<void(std::string_view line)>;
  /// Text past this is echoed but not kept.
  static constexpr std::size_t kMostKept = std::size_t{16} << 20;

  explicit Console(Echo echo);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  /// Points `stdout` and `stderr` here, until `leave`. If the program points one elsewhere, that
  /// holds from then on, for this console only.
  void enter();
  void leave();
  /// Ends an unfinished line on the terminal.
  void finish();
  const std::string& text() const { return text_; }

 private:
  struct Stream {
    Console* console;
    std::FILE* file = nullptr;  // null once the program has closed it
    std::FILE* entered = nullptr;
    std::FILE* redirected = nullptr;
  };

  static void open(Stream& stream);
  void append(std::string_view text);

  Echo echo_;
  std::string text_;
  std::string line_;
  Stream out_{this};
  Stream err_{this};
};

}  // namespace apevp
