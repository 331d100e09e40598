// Quantities as text. docs/reference/platforms.md lists the spellings.
//
// Parsing is exact: a value that is negative, too large for 64 bits, or not a whole number of its
// base unit throws InputError. The message gives the cause; the caller adds the place.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "models/base/time.h"
#include "platforms/config/input_error.h"

namespace apevp {

Time parse_time(std::string_view text);
/// In bytes, which is also what a bare number means.
std::uint64_t parse_size(std::string_view text);
std::uint64_t parse_count(std::string_view text);
BitsPerSecond parse_rate(std::string_view text);
Hertz parse_frequency(std::string_view text);
/// Finite and not negative.
double parse_number(std::string_view text);

// Each of these parses back to the same value.
std::string spell_time(Time time);
std::string spell_size(std::uint64_t bytes);
/// Always in Gb/s.
std::string spell_rate(BitsPerSecond rate);
std::string spell_frequency(Hertz frequency);

}  // namespace apevp
