#include "platforms/config/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <vector>

#include "platforms/config/text.h"

namespace apevp {
namespace {

using config::lowercase;
using config::quote;
using config::trim;

constexpr std::uint64_t kKilo = 1000;
constexpr std::uint64_t kMega = 1000 * kKilo;
constexpr std::uint64_t kGiga = 1000 * kMega;
constexpr std::uint64_t kTera = 1000 * kGiga;
constexpr std::uint64_t kGibi = std::uint64_t{1} << 30;
constexpr std::uint64_t kTebi = std::uint64_t{1} << 40;

struct Unit {
  std::string name;
  std::uint64_t factor;
  /// Where the letter case tells bits from bytes, or 1000 from 1024.
  bool exact_case = false;
};

struct Quantity {
  const char* name;
  const char* base_unit;
  const char* advice;
  std::vector<Unit> units;
};

// ---- The units

const Quantity& times() {
  static const Quantity kTimes{"a time",
                               "picoseconds",
                               "use ps, ns, us, ms or s",
                               {{"ps", 1},
                                {"ns", kNanosecond},
                                {"us", kMicrosecond},
                                {"\u00b5s", kMicrosecond},
                                {"\u03bcs", kMicrosecond},
                                {"ms", kMillisecond},
                                {"s", kSecond},
                                {"nsec", kNanosecond},
                                {"usec", kMicrosecond},
                                {"msec", kMillisecond},
                                {"sec", kSecond}}};
  return kTimes;
}

// KB is left out because half of its users mean 1000 and half 1024.
const Quantity& sizes() {
  static const Quantity kSizes{"a size",
                               "bytes",
                               "use B, KiB, MiB or GiB (steps of 1024), or kB, MB or GB (of 1000)",
                               {{"", 1},
                                {"B", 1, true},
                                {"byte", 1},
                                {"bytes", 1},
                                {"KiB", kKibibyte},
                                {"MiB", kMebibyte},
                                {"GiB", kGibi},
                                {"TiB", kTebi},
                                {"kB", kKilo, true},
                                {"MB", kMega, true},
                                {"GB", kGiga, true},
                                {"TB", kTera, true}}};
  return kSizes;
}

const Quantity& counts() {
  static const Quantity kCounts{"a count", "", "write a whole number alone", {{"", 1}}};
  return kCounts;
}

const Quantity& frequencies() {
  static const Quantity kFrequencies{"a frequency",
                                     "hertz",
                                     "use Hz, kHz, MHz or GHz",
                                     {{"Hz", 1}, {"kHz", kKilo}, {"MHz", kMega}, {"GHz", kGiga}}};
  return kFrequencies;
}

std::vector<Unit> rate_units() {
  std::vector<Unit> units;
  for (const Unit& prefix : {Unit{"", 1}, {"K", kKilo}, {"M", kMega}, {"G", kGiga}, {"T", kTera}}) {
    for (const char* bits : {"bit/s", "bits/s"})
      units.push_back({prefix.name + bits, prefix.factor});
    for (const std::string& letter : {prefix.name, lowercase(prefix.name)}) {
      for (const char* bits : {"b/s", "bps"}) units.push_back({letter + bits, prefix.factor, true});
    }
  }
  for (const Unit& size : sizes().units) {
    if (size.name.empty() || size.name.back() != 'B') continue;
    for (const char* per_second : {"/s", "ps"}) {
      units.push_back({size.name + per_second, 8 * size.factor, true});
    }
  }
  return units;
}

const Quantity& rates() {
  static const Quantity kRates{"a data rate", "bits per second",
                               "use Mb/s or Gb/s for bits, or MB/s or GB/s for bytes",
                               rate_units()};
  return kRates;
}

// ---- Reading

/// digits x 10^exponent, and the text after it.
struct Numeral {
  std::string digits;
  unsigned radix = 10;
  std::int64_t exponent = 0;
  std::string_view unit;
};

unsigned digit_value(char letter) {
  if (letter >= '0' && letter <= '9') return static_cast<unsigned>(letter - '0');
  if (letter >= 'a' && letter <= 'f') return static_cast<unsigned>(letter - 'a' + 10);
  if (letter >= 'A' && letter <= 'F') return static_cast<unsigned>(letter - 'A' + 10);
  return std::numeric_limits<unsigned>::max();
}

bool take(std::string_view& text, std::string_view lower_prefix) {
  if (lowercase(text.substr(0, lower_prefix.size())) != lower_prefix) return false;
  text.remove_prefix(lower_prefix.size());
  return true;
}

std::string take_digits(std::string_view& text, unsigned radix) {
  const auto digit_at = [&](std::size_t index) {
    return index < text.size() && digit_value(text[index]) < radix;
  };
  std::string digits;
  while (digit_at(0)) {
    digits += text.front();
    const bool grouped = digit_at(2) && text[1] == '_';
    text.remove_prefix(grouped ? 2 : 1);
  }
  return digits;
}

std::int64_t take_exponent(std::string_view& text) {
  // Far beyond any value that can be held, and far short of overflow.
  constexpr std::int64_t kSaturation = 1'000'000'000;
  std::string_view rest = text;
  if (!take(rest, "e")) return 0;
  const bool negative = !take(rest, "+") && take(rest, "-");
  const std::string digits = take_digits(rest, 10);
  if (digits.empty()) return 0;
  text = rest;
  std::int64_t exponent = 0;
  for (const char digit : digits) exponent = std::min(exponent * 10 + (digit - '0'), kSaturation);
  return negative ? -exponent : exponent;
}

Numeral scan(std::string_view text, const char* wanted) {
  std::string_view rest = trim(text);
  const bool negative = !take(rest, "+") && take(rest, "-");
  Numeral numeral;
  if (take(rest, "0x")) numeral.radix = 16;
  numeral.digits = take_digits(rest, numeral.radix);
  if (numeral.radix == 10) {
    const std::string fraction = take(rest, ".") ? take_digits(rest, 10) : "";
    numeral.digits += fraction;
    numeral.exponent = take_exponent(rest) - static_cast<std::int64_t>(fraction.size());
    for (; numeral.digits.size() > 1 && numeral.digits.back() == '0'; ++numeral.exponent) {
      numeral.digits.pop_back();
    }
  }
  if (numeral.digits.empty()) throw InputError(fmt::format("{} is not {}", quote(text), wanted));
  if (negative) throw InputError(fmt::format("{} is negative", quote(text)));
  numeral.unit = trim(rest);
  return numeral;
}

std::uint64_t factor_of(std::string_view unit, std::string_view text, const Quantity& quantity) {
  for (const Unit& known : quantity.units) {
    if (known.exact_case ? known.name == unit : lowercase(known.name) == lowercase(unit)) {
      return known.factor;
    }
  }
  if (unit.empty())
    throw InputError(fmt::format("{} needs a unit: {}", quote(text), quantity.advice));
  throw InputError(fmt::format("{} is not {}: {}", quote(text), quantity.name, quantity.advice));
}

// Takes a factor of ten out of a x b without forming the product, which might overflow.
bool divide_by_ten(Wide& a, Wide& b) {
  for (const unsigned prime : {2U, 5U}) {
    Wide& multiple = a % prime == 0 ? a : b;
    if (multiple % prime != 0) return false;
    multiple /= prime;
  }
  return true;
}

std::uint64_t parse(std::string_view text, const Quantity& quantity) {
  constexpr Wide kLargest = std::numeric_limits<std::uint64_t>::max();
  const Numeral numeral = scan(text, quantity.name);
  Wide factor = factor_of(numeral.unit, text, quantity);
  Wide value = 0;
  for (const char digit : numeral.digits) {
    if (value >> 120 != 0) throw InputError(fmt::format("{} has too many digits", quote(text)));
    value = value * numeral.radix + digit_value(digit);
  }
  if (value == 0) return 0;
  for (std::int64_t power = numeral.exponent; power < 0; ++power) {
    if (divide_by_ten(value, factor)) continue;
    throw InputError(fmt::format("{} is not a whole number{}{}", quote(text),
                                 *quantity.base_unit != '\0' ? " of " : "", quantity.base_unit));
  }
  for (std::int64_t power = numeral.exponent; power > 0 && value <= kLargest; --power) value *= 10;
  if (value > kLargest / factor) throw InputError(fmt::format("{} is too large", quote(text)));
  return static_cast<std::uint64_t>(value * factor);
}

// ---- Writing

// In the first of the units that the value reaches, or else the last. All are powers of ten.
std::string spell_decimal(std::uint64_t value, const std::vector<Unit>& units) {
  const Unit& unit = *std::find_if(units.begin(), units.end() - 1,
                                   [value](const Unit& each) { return value >= each.factor; });
  // Adding the factor keeps the leading zeros of the fraction.
  std::string fraction = std::to_string(unit.factor + value % unit.factor).substr(1);
  fraction.erase(fraction.find_last_not_of('0') + 1);
  return fmt::format("{}{}{} {}", value / unit.factor, fraction.empty() ? "" : ".", fraction,
                     unit.name);
}

}  // namespace

Time parse_time(std::string_view text) { return parse(text, times()); }
std::uint64_t parse_size(std::string_view text) { return parse(text, sizes()); }
std::uint64_t parse_count(std::string_view text) { return parse(text, counts()); }
BitsPerSecond parse_rate(std::string_view text) { return parse(text, rates()); }
Hertz parse_frequency(std::string_view text) { return parse(text, frequencies()); }

double parse_number(std::string_view text) {
  const Numeral numeral = scan(text, "a number");
  if (!numeral.unit.empty()) throw InputError(fmt::format("{} is not a number", quote(text)));
  if (numeral.radix == 16) return static_cast<double>(parse_count(text));
  const std::string plain = fmt::format("{}e{}", numeral.digits, numeral.exponent);
  double value = 0;
  if (std::from_chars(plain.data(), plain.data() + plain.size(), value).ec != std::errc{}) {
    throw InputError(fmt::format("{} is too large or too small", quote(text)));
  }
  return value;
}

std::string spell_time(Time time) {
  if (time == 0) return "0 ns";
  return spell_decimal(
      time,
      {{"s", kSecond}, {"ms", kMillisecond}, {"us", kMicrosecond}, {"ns", kNanosecond}, {"ps", 1}});
}

std::string spell_size(std::uint64_t bytes) {
  for (const Unit& unit :
       {Unit{"TiB", kTebi}, {"GiB", kGibi}, {"MiB", kMebibyte}, {"KiB", kKibibyte}}) {
    if (bytes != 0 && bytes % unit.factor == 0) {
      return fmt::format("{} {}", bytes / unit.factor, unit.name);
    }
  }
  return fmt::format("{} B", bytes);
}

std::string spell_rate(BitsPerSecond rate) { return spell_decimal(rate, {{"Gb/s", kGiga}}); }

std::string spell_frequency(Hertz frequency) {
  return spell_decimal(frequency, {{"GHz", kGiga}, {"MHz", kMega}, {"kHz", kKilo}, {"Hz", 1}});
}

}  // namespace apevp
