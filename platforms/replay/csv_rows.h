// CSV as spreadsheets save it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace apevp::replay {

/// UTF-8 with no byte order mark, from UTF-8 or UTF-16. Other bytes pass as they are.
std::string decode_text(std::string contents);

/// A cursor over the rows of a text, which must outlive it. Lines end in LF, CRLF or CR.
class CsvRows {
 public:
  static constexpr std::size_t kMostColumns = 16384;

  explicit CsvRows(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  /// Where the last row began, from 1.
  std::size_t line() const { return line_; }
  /// The next line as it is, without taking it.
  std::string_view peek_line() const;
  void skip_line();
  /// Takes a row, which goes on past the end of a line inside quotes. The cells lose their quotes
  /// and outer spaces, but doubled quotes stay doubled. Throws InputError.
  void take(char separator, std::vector<std::string_view>& cells);

 private:
  std::string_view take_quoted();
  std::string_view take_plain(char separator);
  void skip_spaces(char separator);
  void take_line_end();

  std::string_view rest_;
  std::size_t line_ = 1;
  std::size_t next_line_ = 1;
};

}  // namespace apevp::replay
