#include "platforms/replay/csv_rows.h"

#include <fmt/core.h>

#include <boost/locale/utf.hpp>
#include <iterator>

#include "platforms/config/input_error.h"
#include "platforms/config/text.h"

namespace apevp::replay {
namespace {

bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }

std::string from_utf16(std::string_view bytes, bool big_endian) {
  namespace utf = boost::locale::utf;
  constexpr utf::code_point kReplacement = 0xFFFD;
  std::u16string units(bytes.size() / 2, 0);
  for (std::size_t index = 0; index < units.size(); ++index) {
    const auto first = static_cast<unsigned char>(bytes[2 * index]);
    const auto second = static_cast<unsigned char>(bytes[2 * index + 1]);
    units[index] = static_cast<char16_t>(big_endian ? first << 8 | second : second << 8 | first);
  }
  // Half a character means that the file was cut short, which its last row should show.
  if (bytes.size() % 2 != 0) units += static_cast<char16_t>(kReplacement);
  std::string text;
  text.reserve(units.size());
  for (auto next = units.begin(); next != units.end();) {
    const utf::code_point point = utf::utf_traits<char16_t>::decode(next, units.end());
    const bool bad = point == utf::illegal || point == utf::incomplete;
    utf::utf_traits<char>::encode(bad ? kReplacement : point, std::back_inserter(text));
  }
  return text;
}

// The general routine is too slow for every cell of a long file.
std::string_view trimmed(std::string_view cell) {
  const auto plain = [](char letter) { return letter > ' ' && letter <= '~'; };
  return cell.empty() || (plain(cell.front()) && plain(cell.back())) ? cell : config::trim(cell);
}

}  // namespace

std::string decode_text(std::string contents) {
  const auto starts = [&](const char* mark) { return contents.rfind(mark, 0) == 0; };
  const auto zero_at = [&](std::size_t index) { return contents[index] == '\0'; };
  const bool unmarked = contents.size() >= 4 && zero_at(0) != zero_at(1) &&
                        zero_at(0) == zero_at(2) && zero_at(1) == zero_at(3);
  if (unmarked || starts("\xFF\xFE") || starts("\xFE\xFF")) {
    contents = from_utf16(contents, zero_at(0) || starts("\xFE\xFF"));
  }
  if (starts("\xEF\xBB\xBF")) contents.erase(0, 3);
  return contents;
}

std::string_view CsvRows::peek_line() const {
  std::size_t length = 0;
  while (length < rest_.size() && !ends_line(rest_[length])) ++length;
  return rest_.substr(0, length);
}

void CsvRows::skip_line() {
  line_ = next_line_;
  rest_.remove_prefix(peek_line().size());
  take_line_end();
}

void CsvRows::take(char separator, std::vector<std::string_view>& cells) {
  line_ = next_line_;
  cells.clear();
  for (;; rest_.remove_prefix(1)) {
    if (cells.size() == kMostColumns) {
      throw InputError(fmt::format("the row has more than {} columns", kMostColumns));
    }
    skip_spaces(separator);
    const bool quoted = !rest_.empty() && rest_.front() == '"';
    cells.push_back(trimmed(quoted ? take_quoted() : take_plain(separator)));
    skip_spaces(separator);
    if (rest_.empty() || ends_line(rest_.front())) return take_line_end();
    if (rest_.front() != separator) {
      throw InputError(fmt::format("{} follows a closing quote", config::quote(peek_line())));
    }
  }
}

std::string_view CsvRows::take_quoted() {
  for (std::size_t at = 1; at < rest_.size(); ++at) {
    const char following = at + 1 < rest_.size() ? rest_[at + 1] : '\0';
    if (rest_[at] == '\n' || (rest_[at] == '\r' && following != '\n')) ++next_line_;
    if (rest_[at] != '"') continue;
    if (following == '"') {
      ++at;
      continue;
    }
    const std::string_view cell = rest_.substr(1, at - 1);
    rest_.remove_prefix(at + 1);
    return cell;
  }
  throw InputError("a quote is never closed");
}

std::string_view CsvRows::take_plain(char separator) {
  std::size_t length = 0;
  while (length < rest_.size() && rest_[length] != separator && !ends_line(rest_[length])) ++length;
  const std::string_view cell = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return cell;
}

void CsvRows::skip_spaces(char separator) {
  while (!rest_.empty() && rest_.front() != separator &&
         (rest_.front() == ' ' || rest_.front() == '\t')) {
    rest_.remove_prefix(1);
  }
}

void CsvRows::take_line_end() {
  if (!rest_.empty()) rest_.remove_prefix(rest_.substr(0, 2) == "\r\n" ? 2 : 1);
  ++next_line_;
}

}  // namespace apevp::replay
