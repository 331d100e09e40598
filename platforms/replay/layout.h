#pragma once

#include <array>
#include <cstdint>

#include "models/base/time.h"
#include "platforms/replay/csv_rows.h"

namespace apevp::replay {

enum Role : std::uint8_t { kTime, kSource, kDestination, kBytes };
inline constexpr std::array kRoleNames{"time", "source", "destination", "bytes"};

/// Where a trace keeps what.
struct Layout {
  char separator = ',';
  /// By role.
  std::array<std::size_t, 4> columns{0, 1, 2, 3};
  Time time_unit = kNanosecond;
  std::uint64_t size_unit = 1;
  /// The cells of the header, or 0 if there is none.
  std::size_t width = 0;
};

/// Takes the titles and the header, and leaves `rows` at the data.
/// Throws InputError, with `rows` just past the line that it is about.
Layout take_layout(CsvRows& rows);

/// Whether a cell has digits, and otherwise only what numbers and coordinates are written with.
bool looks_numeric(std::string_view cell);

}  // namespace apevp::replay
