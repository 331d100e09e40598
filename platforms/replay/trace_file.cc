#include "platforms/replay/trace_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "platforms/config/input_error.h"
#include "platforms/config/read_file.h"
#include "platforms/config/text.h"
#include "platforms/replay/cell_reader.h"
#include "platforms/replay/layout.h"

namespace apevp {
namespace {

using replay::Layout;
using Row = std::vector<std::string_view>;

void refuse_other_formats(std::string_view text, replay::CsvRows& rows) {
  if (text.rfind("PK\x03\x04", 0) == 0 || text.rfind("\xD0\xCF\x11\xE0", 0) == 0) {
    throw InputError("this is a workbook or an archive; save the sheet as CSV");
  }
  if (text.rfind("\x1F\x8B", 0) == 0) throw InputError("this is compressed; unpack it first");
  if (text.find('\0') == std::string_view::npos) return;
  while (rows.peek_line().find('\0') == std::string_view::npos) rows.skip_line();
  rows.skip_line();
  throw InputError("this is not text: it holds a zero byte");
}

// A comma that was not meant as a separator moves every later cell, and may still give numbers.
void refuse_surplus(const Row& cells, const Layout& layout) {
  const bool has_header = layout.width != 0;
  const std::size_t width = has_header ? layout.width : layout.columns.back() + 1;
  for (std::size_t column = width; column < cells.size(); ++column) {
    if (has_header ? cells[column].empty() : !replay::looks_numeric(cells[column])) continue;
    throw InputError(fmt::format(
        "the row has {} cells, but {} {}{}", cells.size(),
        has_header ? "the header has" : "with no header it should have", width,
        layout.separator == ',' ? "; coordinates and decimal commas need quotes around them" : ""));
  }
}

TracedMessage read_message(const Row& cells, const Layout& layout, replay::CellReader& reader) {
  refuse_surplus(cells, layout);
  replay::Role role = replay::kTime;
  const auto cell = [&](replay::Role wanted) {
    role = wanted;
    const std::size_t column = layout.columns[role];
    if (column < cells.size() && !cells[column].empty()) return cells[column];
    throw InputError(fmt::format("column {} is empty", column + 1));
  };
  try {
    return {reader.time(cell(replay::kTime), layout.time_unit), reader.node(cell(replay::kSource)),
            reader.node(cell(replay::kDestination)),
            reader.bytes(cell(replay::kBytes), layout.size_unit)};
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", replay::kRoleNames[role], error.what()));
  }
}

std::vector<TracedMessage> read_messages(replay::CsvRows& rows, const TopologyParams& topology) {
  const Layout layout = replay::take_layout(rows);
  replay::CellReader reader(layout.separator, topology);
  std::vector<TracedMessage> messages;
  for (Row cells; !rows.at_end();) {
    rows.take(layout.separator, cells);
    const auto first =
        std::find_if(cells.begin(), cells.end(), [](auto cell) { return !cell.empty(); });
    // A spreadsheet's errors, such as #REF!, are no comments.
    const bool comment = first == cells.begin() && (*first == "#" || first->rfind("# ", 0) == 0);
    if (first == cells.end() || comment) continue;
    if (messages.size() == kMostTracedMessages) {
      throw InputError(fmt::format("the trace has more than {} messages", kMostTracedMessages));
    }
    messages.push_back(read_message(cells, layout, reader));
  }
  if (messages.empty()) throw InputError("the trace has a header but no message");
  return messages;
}

template <class Less>
void sort_stably(std::vector<TracedMessage>& messages, Less less) {
  if (std::is_sorted(messages.begin(), messages.end(), less)) return;
  std::stable_sort(messages.begin(), messages.end(), less);
}

}  // namespace

std::vector<TracedMessage> read_trace(const std::string& path, const TopologyParams& topology) {
  return parse_trace(config::read_file(path, kLargestTraceFile), path, topology);
}

std::vector<TracedMessage> parse_trace(std::string contents, const std::string& path,
                                       const TopologyParams& topology) {
  const std::string text = replay::decode_text(std::move(contents));
  replay::CsvRows rows(text);
  try {
    refuse_other_formats(text, rows);
    std::vector<TracedMessage> messages = read_messages(rows, topology);
    sort_stably(messages, [](const auto& a, const auto& b) { return a.time < b.time; });
    return messages;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}:{}: {}", config::printable(path), rows.line(), error.what()));
  }
}

void write_trace(std::vector<TracedMessage> messages,
                 const std::function<void(std::string_view)>& append) {
  sort_stably(messages, [](const auto& a, const auto& b) {
    return std::tie(a.time, a.source) < std::tie(b.time, b.source);
  });
  append("time_ns,source,destination,bytes\n");
  fmt::memory_buffer row;
  for (const TracedMessage& message : messages) {
    row.clear();
    fmt::format_to(fmt::appender(row), "{}", message.time / kNanosecond);
    if (const Time fraction = message.time % kNanosecond) {
      fmt::format_to(fmt::appender(row), ".{:03}", fraction);
    }
    fmt::format_to(fmt::appender(row), ",{},{},{}\n", message.source, message.destination,
                   message.bytes);
    append({row.data(), row.size()});
  }
}

}  // namespace apevp
