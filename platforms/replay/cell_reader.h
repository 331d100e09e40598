#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "models/base/time.h"
#include "platforms/config/platform.h"

namespace apevp::replay {

/// Reads the cells of one file, and learns from them whether its decimal mark is a point or a
/// comma. Each function throws an InputError that gives the cause but not the place.
class CellReader {
 public:
  CellReader(char separator, const TopologyParams& topology)
      : separator_(separator), topology_(topology), dims_(topology_of(topology).dims()) {}

  /// To the nearest picosecond. `unit` applies to a cell that names none.
  Time time(std::string_view cell, Time unit);
  std::uint64_t bytes(std::string_view cell, std::uint64_t unit);
  std::uint32_t node(std::string_view cell);

 private:
  /// digits x 10^exponent, and the text after it.
  struct Number {
    /// Saturates. `exact` is cleared if it had to be rounded.
    std::uint64_t times(std::uint64_t factor, bool& exact) const;

    std::uint64_t digits = 0;
    int exponent = 0;
    std::string_view unit;
  };
  /// Most files use one unit throughout, and looking one up is slow.
  struct LastUnit {
    std::uint64_t factor_of(std::string_view name, std::uint64_t (*parse)(std::string_view));

    std::string name;
    std::uint64_t factor = 0;
  };

  Number scan(std::string_view cell, bool expects_whole);
  /// The one that this run of digits, points and commas uses, or 0 if it has no fraction.
  char decimal_mark_of(std::string_view numeral, bool expects_whole);
  char guess_decimal_mark(std::string_view numeral, char mark, bool expects_whole);

  char separator_;
  const TopologyParams& topology_;
  std::array<std::uint32_t, 3> dims_;
  /// 0 until a cell shows it.
  char decimal_mark_ = 0;
  /// The first cell whose reading rests on a guess of that mark.
  std::string guessed_from_;
  LastUnit time_unit_, size_unit_;
};

}  // namespace apevp::replay
