#include "platforms/replay/cell_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "platforms/config/places.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"
#include "platforms/replay/trace_file.h"

namespace apevp::replay {
namespace {

using config::quote;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_mark(char letter) { return letter == '.' || letter == ','; }
char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/// Whether it is like 12,345,678 for that mark.
bool in_thousands(std::string_view whole, char mark) {
  if (whole.size() < 5 || whole.size() % 4 == 0 || whole.front() == '0') return false;
  for (std::size_t index = 0; index < whole.size(); ++index) {
    const bool wants_mark = (whole.size() - index) % 4 == 0;
    if (wants_mark ? whole[index] != mark : !is_digit(whole[index])) return false;
  }
  return true;
}

int take_power(std::string_view& text) {
  constexpr int kSaturation = 1000;
  if (text.size() < 2 || (text[0] != 'e' && text[0] != 'E')) return 0;
  const bool negative = text[1] == '-';
  std::size_t at = negative || text[1] == '+' ? 2 : 1;
  if (at == text.size() || !is_digit(text[at])) return 0;
  int power = 0;
  for (; at < text.size() && is_digit(text[at]); ++at) {
    power = std::min(power * 10 + (text[at] - '0'), kSaturation);
  }
  text.remove_prefix(at);
  return negative ? -power : power;
}

// The length of the space or apostrophe with which some locales set off the next three digits, or
// 0.
std::size_t thousands_gap(std::string_view text) {
  if (is_digit(text.front())) return 0;
  for (const std::string_view gap : {" ", "\u00a0", "\u202f", "'", "\u2019"}) {
    if (text.substr(0, gap.size()) != gap) continue;
    const std::string_view after = text.substr(gap.size());
    if (std::min(after.size(), after.find_first_not_of("0123456789")) == 3) return gap.size();
  }
  return 0;
}

}  // namespace

std::uint64_t CellReader::Number::times(std::uint64_t factor, bool& exact) const {
  Wide value = Wide{digits} * factor;
  for (int power = exponent; power > 0 && value <= UINT64_MAX; --power) value *= 10;
  Wide divisor = 1;
  for (int power = exponent; power < 0 && divisor >> 120 == 0; ++power) divisor *= 10;
  if (divisor != 1) {
    exact = value % divisor == 0;
    value = (value + divisor / 2) / divisor;
  }
  return static_cast<std::uint64_t>(std::min<Wide>(value, UINT64_MAX));
}

std::uint64_t CellReader::LastUnit::factor_of(std::string_view unit,
                                              std::uint64_t (*parse)(std::string_view)) {
  if (unit == name) return factor;
  name = unit;
  try {
    return factor = parse("1 " + name);
  } catch (const InputError&) {
    return factor = 0;
  }
}

Time CellReader::time(std::string_view cell, Time unit) {
  const Number number = scan(cell, false);
  if (!number.unit.empty()) unit = time_unit_.factor_of(number.unit, parse_time);
  if (unit == 0) {
    throw InputError(quote(cell) + " is not a time: use a number alone, or ps, ns, us, ms or s");
  }
  bool exact = true;
  const Time time = number.times(unit, exact);
  if (time <= kEndOfTime) return time;
  throw InputError(fmt::format("{} is later than {}; count from the start of the run", quote(cell),
                               spell_time(kEndOfTime)));
}

std::uint64_t CellReader::bytes(std::string_view cell, std::uint64_t unit) {
  const Number number = scan(cell, unit == 1 && !cell.empty() && is_digit(cell.back()));
  if (!number.unit.empty()) unit = size_unit_.factor_of(number.unit, parse_size);
  if (unit == 0) {
    throw InputError(quote(cell) + " is not a size: use a number alone, or B, KiB, MiB, kB or MB");
  }
  bool exact = true;
  const std::uint64_t bytes = number.times(unit, exact);
  if (!exact) throw InputError(quote(cell) + " is not a whole number of bytes");
  if (bytes <= kLargestTracedMessage) return bytes;
  throw InputError(
      fmt::format("{} is more than {}", quote(cell), spell_size(kLargestTracedMessage)));
}

std::uint32_t CellReader::node(std::string_view cell) {
  const std::uint32_t nodes = dims_[0] * dims_[1] * dims_[2];
  const char* const end = cell.data() + cell.size();
  std::uint32_t id = 0;
  const auto [stop, error] = std::from_chars(cell.data(), end, id);
  if (error == std::errc{} && stop == end && id < nodes) return id;

  if (cell.size() > 2 && ((cell.front() == '(' && cell.back() == ')') ||
                          (cell.front() == '[' && cell.back() == ']'))) {
    cell = cell.substr(1, cell.size() - 2);
  } else if (separator_ != ',' && error == std::errc{} && end - stop > 1 && *stop == ',' &&
             std::all_of(stop + 1, end, [](char letter) { return letter == '0'; })) {
    cell.remove_suffix(end - stop);  // an id with decimals; as coordinates it is the same node
  }
  std::uint32_t stride = 1;
  id = 0;
  const char* next = cell.data();
  const char* const last = next + cell.size();
  for (const std::uint32_t radix : dims_) {
    std::uint32_t position = 0;
    const std::from_chars_result read = std::from_chars(next, last, position);
    if (read.ec != std::errc{} || position >= radix) break;
    id += position * std::exchange(stride, stride * radix);
    if (read.ptr == last) return id;
    if (*read.ptr != ',' || !topology_.is_grid()) break;
    for (next = read.ptr + 1; next != last && *next == ' ';) ++next;
  }
  // This is many times slower, but knows the rarer spellings and what to say of a mistake.
  return config::parse_node(std::string(cell), topology_);
}

CellReader::Number CellReader::scan(std::string_view cell, bool expects_whole) {
  constexpr std::uint64_t kFull = 1'000'000'000'000'000'000;
  constexpr std::size_t kLongest = 100;
  std::string_view rest = cell;
  const bool negative = !rest.empty() && rest.front() == '-';
  if (negative || (!rest.empty() && rest.front() == '+')) rest.remove_prefix(1);
  std::size_t length = 0;
  std::size_t marks = 0;
  std::string joined;
  for (; length < rest.size() && length <= kLongest; ++length) {
    if (const std::size_t gap =
            length != 0 && marks == 0 ? thousands_gap(rest.substr(length)) : 0) {
      joined = std::string(rest).erase(length, gap);
      rest = joined;
    }
    if (!is_digit(rest[length]) && !is_mark(rest[length])) break;
    marks += is_mark(rest[length]) ? 1 : 0;
  }
  if (length == marks) throw InputError(quote(cell) + " is not a number");
  if (length > kLongest) throw InputError(quote(cell) + " has too many digits");
  const std::string_view numeral = rest.substr(0, length);
  rest.remove_prefix(length);

  Number number;
  number.exponent = take_power(rest);
  const bool scientific = numeral.end() != rest.begin();
  const char point = marks == 0                 ? '\0'
                     : scientific && marks == 1 ? numeral[numeral.find_first_of(".,")]
                                                : decimal_mark_of(numeral, expects_whole);
  bool in_fraction = false;
  for (const char letter : numeral) {
    if (is_mark(letter)) {
      in_fraction = letter == point;
    } else if (number.digits < kFull) {
      number.digits = number.digits * 10 + static_cast<unsigned>(letter - '0');
      if (in_fraction) --number.exponent;
    } else if (!in_fraction) {
      ++number.exponent;
    }
  }
  if (negative && number.digits != 0) throw InputError(quote(cell) + " is negative");
  number.unit =
      rest.empty() ? std::string_view() : config::trim(cell.substr(cell.size() - rest.size()));
  return number;
}

char CellReader::decimal_mark_of(std::string_view numeral, bool expects_whole) {
  const std::size_t last = numeral.find_last_of(".,");
  const char mark = numeral[last];
  const bool alone = numeral.find_first_of(".,") == last;
  char point = mark;
  if (in_thousands(numeral, mark)) {
    if (alone) return guess_decimal_mark(numeral, mark, expects_whole);
    point = other_mark(mark);
  } else if (!alone && !in_thousands(numeral.substr(0, last), other_mark(mark))) {
    throw InputError(quote(numeral) + " is not a number");
  }
  if (!guessed_from_.empty() && point != decimal_mark_) {
    throw InputError(fmt::format(
        "{} and the earlier {} disagree on the decimal mark; write no thousands separators",
        quote(numeral), quote(guessed_from_)));
  }
  return decimal_mark_ = point;
}

// For the likes of 1,500, which may be one and a half or fifteen hundred.
char CellReader::guess_decimal_mark(std::string_view numeral, char mark, bool expects_whole) {
  if (decimal_mark_ != 0) return decimal_mark_;
  const char usual = separator_ == ';' ? ',' : '.';
  if (expects_whole) return numeral.substr(numeral.size() - 3) == "000" ? usual : other_mark(mark);
  if (mark == ',' && usual != ',') {
    throw InputError(quote(numeral) + " could have a decimal comma or a thousands separator; " +
                     "write a point or nothing in its place");
  }
  guessed_from_ = numeral;
  return decimal_mark_ = mark;
}

}  // namespace apevp::replay
