#include "platforms/replay/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "platforms/config/input_error.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp::replay {
namespace {

using Cells = std::vector<std::string_view>;

constexpr std::size_t kMostTitles = 100;
constexpr std::size_t kLongestFirstLine = 1 << 20;
constexpr const char* kAdvice = "the columns are time_ns, source, destination and bytes";

/// By role. Where two columns have a role, the one whose name comes first here wins.
const std::array<std::vector<std::string_view>, 4>& synonyms() {
  static const std::array<std::vector<std::string_view>, 4> kSynonyms{
      {{"time", "timestamp", "sendtime", "starttime", "injectiontime", "start", "ts", "t", "at"},
       {"source", "src", "from", "sender"},
       {"destination", "dst", "dest", "to", "target", "receiver"},
       {"bytes", "size", "payload", "payloadsize", "messagesize", "msgsize", "length", "len",
        "nbytes"}}};
  return kSynonyms;
}

/// What follows a column's name, as a factor. 0 if it does not belong there.
std::uint64_t factor_of_suffix(Role role, std::string suffix) {
  if (suffix.empty()) return role == kTime ? kNanosecond : 1;
  if (role == kSource || role == kDestination) {
    return suffix == "node" || suffix == "id" || suffix == "nodeid" || suffix == "rank" ? 1 : 0;
  }
  if (suffix.rfind("in", 0) == 0) suffix.erase(0, 2);
  if (role == kBytes && suffix == "b") return 1;
  const std::array<std::pair<std::string_view, const char*>, 6> kLongForms{{{"picoseconds", "ps"},
                                                                            {"nanoseconds", "ns"},
                                                                            {"microseconds", "us"},
                                                                            {"\xB5s", "us"},
                                                                            {"milliseconds", "ms"},
                                                                            {"seconds", "s"}}};
  for (const auto& [name, unit] : kLongForms) {
    if (suffix == name) suffix = unit;
  }
  try {
    return role == kTime ? parse_time("1 " + suffix) : parse_size("1 " + suffix);
  } catch (const InputError&) {
    return 0;
  }
}

struct Match {
  std::size_t column;
  std::size_t rank;
  std::uint64_t factor;
  /// Another column has as good a claim.
  bool tied = false;
};

std::optional<Match> match_column(const Cells& cells, Role role) {
  std::optional<Match> best;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    std::string name = config::lowercase(cells[column]);
    const auto is_filler = [](char letter) {
      return std::string_view(" _-./()[]#").find(letter) != std::string_view::npos;
    };
    name.erase(std::remove_if(name.begin(), name.end(), is_filler), name.end());
    const std::vector<std::string_view>& names = synonyms()[role];
    for (std::size_t rank = 0; rank < names.size(); ++rank) {
      if (name.rfind(names[rank], 0) != 0) continue;
      const std::uint64_t factor = factor_of_suffix(role, name.substr(names[rank].size()));
      if (factor == 0) continue;
      if (best && best->rank == rank) best->tied = true;
      if (!best || rank < best->rank) best = Match{column, rank, factor};
      break;
    }
  }
  return best;
}

/// A line before the data, cut at one separator.
struct Reading {
  Reading(std::string_view line, char cut_at) : separator(cut_at) {
    try {
      CsvRows(line).take(separator, cells);
    } catch (const InputError&) {
      // The cells before the mistake still tell what kind of line it is.
    }
    for (const Role role : {kTime, kSource, kDestination, kBytes}) {
      matches[role] = match_column(cells, role);
      named += matches[role] ? 1 : 0;
    }
    numeric = std::count_if(cells.begin(), cells.end(), looks_numeric);
    filled = cells.size() - std::count(cells.begin(), cells.end(), std::string_view());
    while (first < cells.size() && cells[first].empty()) ++first;
  }

  bool is_header() const { return named == matches.size(); }
  bool is_data() const {
    if (filled == 0 || cells[first].front() == '#') return false;
    const char lead = cells[first].front();
    return numeric >= 3 || (numeric == 2 && lead >= '0' && lead <= '9');
  }

  char separator;
  Cells cells;
  std::array<std::optional<Match>, 4> matches;
  std::size_t named = 0;
  std::size_t numeric = 0;
  std::size_t filled = 0;
  /// The first cell that is not empty.
  std::size_t first = 0;
};

/// Commas come last, since they also stand in numbers and coordinates.
Reading read_line(std::string_view line, std::string_view separators) {
  std::optional<Reading> best;
  for (const char separator : separators) {
    Reading reading(line, separator);
    if (reading.is_header() || reading.is_data()) return reading;
    if (!best || std::pair(reading.named, reading.filled) > std::pair(best->named, best->filled)) {
      best = std::move(reading);
    }
  }
  return best.value();
}

Layout layout_of_header(const Reading& header) {
  Layout layout;
  layout.separator = header.separator;
  layout.width = header.cells.size();
  for (const Role role : {kTime, kSource, kDestination, kBytes}) {
    const std::optional<Match>& match = header.matches[role];
    if (!match) {
      throw InputError(fmt::format("the header has no {} column; {}", kRoleNames[role], kAdvice));
    }
    if (match->tied) throw InputError(fmt::format("two columns give the {}", kRoleNames[role]));
    layout.columns[role] = match->column;
    if (role == kTime) layout.time_unit = match->factor;
    if (role == kBytes) layout.size_unit = match->factor;
  }
  return layout;
}

Layout layout_of_data(const Reading& row) {
  Layout layout;
  layout.separator = row.separator;
  if (row.filled < layout.columns.size()) return layout;
  for (std::size_t& column : layout.columns) column += row.first;  // a table that is not at A1
  return layout;
}

/// The separator that a line such as `sep=;` names, or nothing.
std::string_view declared_separator(std::string_view line) {
  if (line.size() > 2 && line.front() == '"') line = line.substr(1, line.size() - 2);
  if (line.size() < 5 || config::lowercase(line.substr(0, 4)) != "sep=") return {};
  return line.substr(4, 1);
}

}  // namespace

bool looks_numeric(std::string_view cell) {
  return cell.find_first_of("0123456789") != std::string_view::npos &&
         cell.find_first_not_of("0123456789.,+-eE()[] ") == std::string_view::npos;
}

Layout take_layout(CsvRows& rows) {
  std::string_view separators = "\t;,";
  // Data under a header that is not understood must not be read in the default order.
  std::optional<std::pair<CsvRows, Reading>> suspect;
  for (std::size_t titles = 0; !rows.at_end() && titles <= kMostTitles;) {
    const std::string_view line = rows.peek_line();
    const CsvRows before = rows;
    rows.skip_line();
    if (line.find_first_not_of(" \t;,\"") == std::string_view::npos) continue;
    if (line.size() > kLongestFirstLine) throw InputError("the line is longer than 1 MiB");
    ++titles;
    if (const std::string_view declared = declared_separator(line); !declared.empty()) {
      separators = declared;
      continue;
    }
    const Reading reading = read_line(line, separators);
    if (reading.is_header()) return layout_of_header(reading);
    if (reading.is_data()) {
      if (suspect) break;
      rows = before;
      return layout_of_data(reading);
    }
    if (looks_numeric(line) && std::count(line.begin(), line.end(), ' ') >= 3) {
      throw InputError("the cells are not separated by commas, semicolons or tabs");
    }
    if (reading.named >= 2 || reading.filled >= 4) suspect.emplace(rows, reading);
  }
  if (!suspect) throw InputError(fmt::format("found no header and no message; {}", kAdvice));
  rows = suspect->first;
  return layout_of_header(suspect->second);
}

}  // namespace apevp::replay
