#include "platforms/study/sheet.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp::study {
namespace {

constexpr std::size_t kMostMetricColumns = 6;

struct Column {
  const char* field;
  const char* heading;
  int decimals;
};

constexpr std::array<Column, 17> kColumns{{{"offered_load", "offered", 3},
                                           {"accepted_load", "accepted", 3},
                                           {"accepted_gbps", "Gb/s", 2},
                                           {"latency_avg_ns", "latency (ns)", 1},
                                           {"latency_p99_ns", "p99 (ns)", 1},
                                           {"flow_min_gbps", "worst flow (Gb/s)", 2},
                                           {"flow_mean_gbps", "mean flow (Gb/s)", 2},
                                           {"completion_ns", "completion (ns)", 1},
                                           {"latency_ns", "latency (ns)", 1},
                                           {"bandwidth_gbps", "bandwidth (Gb/s)", 3},
                                           {"scaling_efficiency", "efficiency", 3},
                                           {"nodes", "nodes", 0},
                                           {"cables", "cables", 0},
                                           {"diameter", "diameter", 0},
                                           {"mismatches", "mismatches", 0},
                                           {"line_coverage", "line coverage", 3},
                                           {"bin_coverage", "bin coverage", 3}}};

/// By heading.
Json cells_of_row(const Json& inner) {
  Json cells = Json::object();
  if (inner.value("size_bytes", Json()).is_number()) {
    cells["size"] = spell_size(inner["size_bytes"].get<std::uint64_t>());
  }
  for (const Column& column : kColumns) {
    const Json value = inner.value(column.field, Json());
    if (!value.is_number()) continue;
    cells[column.heading] = fmt::format("{:.{}f}", value.get<double>(), column.decimals);
  }
  if (inner.contains("noise")) {
    cells["noise (Gb/s)"] = fmt::format("{:.2f}", inner["noise"].value("accepted_gbps", 0.0));
  }
  if (inner.contains("saturated")) cells["saturated"] = inner["saturated"] == true ? "yes" : "no";
  if (inner.value("bottleneck", Json()).is_string()) cells["bottleneck"] = inner["bottleneck"];
  return cells;
}

Json cells_of_nodes(const Json& row) {
  std::map<std::string, std::pair<double, double>> sums_and_counts;
  for (const Json& node : row["results"]) {
    for (const auto& [name, value] : node["metrics"].items()) {
      if (!value.is_number()) continue;
      sums_and_counts[name].first += value.get<double>();
      ++sums_and_counts[name].second;
    }
  }
  Json cells{{"time (us)", fmt::format("{:.1f}", row["simulated_ns"].get<double>() / 1000)}};
  for (const auto& [name, both] : sums_and_counts) {
    if (cells.size() <= kMostMetricColumns) cells[name] = spell_figure(both.first / both.second);
  }
  return cells;
}

std::vector<Json> lines_of_point(const Json& row, bool with_network) {
  const Json& results = row["results"];
  std::vector<Json> lines;
  if (!results.empty() && results[0].contains("metrics")) {
    lines.push_back(cells_of_nodes(row));
  } else if (row.contains("saturation_load")) {
    const double load = row["saturation_load"].get<double>();
    lines.push_back({{"saturation load", fmt::format("{:.3f}", load)},
                     {"Gb/s", fmt::format("{:.2f}", row.value("saturation_gbps", 0.0))}});
  } else {
    for (const Json& inner : results) lines.push_back(cells_of_row(inner));
  }
  if (lines.empty()) lines.push_back(Json::object());
  for (Json& cells : lines) {
    if (row["bottleneck"].is_string()) cells.emplace("bottleneck", Json(row["bottleneck"]));
    if (with_network && row.contains("network")) {
      for (const auto& [name, count] : row["network"].items()) cells[name] = count.dump();
    }
    if (row["sram_bits"].is_number()) {
      cells["SRAM (KiB)"] = fmt::format("{:.1f}", row["sram_bits"].get<double>() / 8192);
    }
    if (row["status"] != "ok") cells["status"] = row["status"];
  }
  return lines;
}

// A spreadsheet would take a name that starts with a dash for a formula.
std::string column_name(const std::string& setting) {
  return setting.rfind("--", 0) == 0 ? setting.substr(2) : setting;
}

}  // namespace

Json sheet_of(const Json& rows) {
  Json sheet = Json::array();
  for (const Json& row : rows) {
    Json start = Json::object();
    for (const auto& [axis, label] : row["labels"].items()) start[column_name(axis)] = label;
    for (const auto& [name, value] : row["point"].items()) {
      if (!value.is_structured()) start[column_name(name)] = value;
      start.emplace(column_name(name), label_of(value));
    }
    start["status"] = row["status"];
    Json own = row;
    for (const char* field :
         {"point", "labels", "results", "misuses", "recoveries", "awareness", "deadlock_cycle"})
      own.erase(field);
    own = flatten(own);
    for (const Json& inner : row["results"].empty() ? Json::array({Json()}) : row["results"]) {
      Json& line = sheet.emplace_back(start);
      const Json flat = flatten(inner);
      for (const auto& [name, value] : flat.items()) {
        line[start.contains(name) ? "results." + name : name] = value;
      }
      // Where both have a field, the row's is of the measured window, and so the more telling.
      for (const auto& [name, value] : own.items()) line.emplace(name, Json(value));
    }
  }
  return sheet;
}

std::vector<std::vector<std::string>> table_of(const Json& rows) {
  if (rows.empty()) return {};
  std::vector<std::pair<const Json*, Json>> lines;
  std::vector<std::string> headings;
  std::set<Json> networks;
  for (const Json& row : rows) {
    if (row.contains("network")) networks.insert(row["network"]);
  }
  for (const Json& row : rows) {
    for (Json& cells : lines_of_point(row, networks.size() > 1)) {
      for (const auto& cell : cells.items()) {
        if (std::count(headings.begin(), headings.end(), cell.key()) == 0) {
          headings.push_back(cell.key());
        }
      }
      lines.emplace_back(&row, std::move(cells));
    }
  }
  for (const char* last : {"bottleneck", "SRAM (KiB)", "status"}) {
    std::stable_partition(headings.begin(), headings.end(),
                          [&](const std::string& heading) { return heading != last; });
  }
  std::vector<std::vector<std::string>> table(1);
  for (const auto& axis : rows[0]["labels"].items()) table[0].push_back(axis.key());
  table[0].insert(table[0].end(), headings.begin(), headings.end());
  for (const auto& [row, cells] : lines) {
    std::vector<std::string>& line = table.emplace_back();
    for (const Json& label : (*row)["labels"]) line.push_back(label_of(label));
    for (const std::string& heading : headings) {
      line.push_back(cells.value(heading, heading == "status" ? "ok" : "-"));
    }
  }
  for (std::vector<std::string>& line : table) {
    std::transform(line.begin(), line.end(), line.begin(), config::printable);
  }
  return table;
}

std::string spell_labels(const Json& labels) {
  std::vector<std::string> parts;
  for (const auto& [axis, label] : labels.items()) parts.push_back(axis + " = " + label_of(label));
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace apevp::study
