#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <map>

#include "platforms/config/nearest.h"
#include "platforms/config/text.h"
#include "platforms/config/units.h"
#include "platforms/study/goal.h"
#include "platforms/study/setting_reader.h"

namespace apevp::study {
namespace {

using config::Node;
using Names = std::vector<std::string>;

/// In the unit that the metric's name ends in.
double parse_bound(const std::string& text, const std::string& metric) {
  const bool negative = text.front() == '-';
  const Json plain = Json::parse(text, nullptr, false);
  if (plain.is_number()) return plain.get<double>();
  if (boost::ends_with(metric, "_ns")) return static_cast<double>(parse_time(text)) / kNanosecond;
  if (boost::ends_with(metric, "_gbps")) return static_cast<double>(parse_rate(text)) / 1e9;
  if (boost::ends_with(metric, "_bytes")) return static_cast<double>(parse_size(text));
  if (boost::ends_with(metric, "_bits")) return 8 * static_cast<double>(parse_size(text));
  return negative ? -parse_number(text.substr(1)) : parse_number(text);
}

void read_bound(Goal& goal, const Node& entry) {
  const std::string text(config::trim(entry.scalar()));
  goal.at_most = entry.key == "at_most";
  goal.relative = text.back() == '%';
  if (!goal.relative) {
    goal.bound = parse_bound(text, goal.metric.text);
    return;
  }
  goal.bound = parse_number(text.substr(0, text.size() - 1)) / 100;
  if (goal.at_most && goal.bound < 1) {
    throw InputError("no point is below the best; within 5% of the best is 105%");
  }
  if (!goal.at_most && goal.bound > 1) throw InputError("no point has more than 100% of the best");
}

void read_where(Goal& goal, const Node& map) {
  if (map.kind != Node::Kind::kMap) throw InputError("expected a map, such as {size_bytes: 4 KiB}");
  for (const Node& field : map.children) {
    const std::string text(config::trim(field.scalar()));
    goal.where[field.key] = text == "true" || text == "false" ? Json(text == "true")
                                                              : Json(parse_bound(text, field.key));
  }
}

void read_goal_entry(Goal& goal, const Node& entry) {
  const std::string& key = entry.key;
  if (key == "smallest" || key == "largest") {
    if (!goal.objective.text.empty()) throw InputError("a goal has one of smallest and largest");
    goal.objective = {entry.scalar(), entry.line};
    goal.largest = key == "largest";
  } else if (key == "metric") {
    goal.metric = {entry.scalar(), entry.line};
  } else if (key == "rows") {
    const Names choices{"first", "last", "min", "max", "mean", "sum"};
    goal.rows = config::lowercase(entry.scalar());
    if (std::find(choices.begin(), choices.end(), goal.rows) == choices.end()) {
      throw InputError(config::quote(entry.text) + " is not " + config::one_of(choices));
    }
  } else if (key == "where") {
    read_where(goal, entry);
  } else if (key == "for_each") {
    for (const Node& axis : entry.kind == Node::Kind::kList ? entry.children : std::vector{entry}) {
      goal.for_each.push_back({axis.scalar(), axis.line});
    }
  } else if (key != "at_least" && key != "at_most") {
    throw InputError(fmt::format("unknown key; did you mean {}?",
                                 nearest_name(key, {"smallest", "largest", "metric", "at_least",
                                                    "at_most", "rows", "where", "for_each"})));
  }
}

}  // namespace

Goal read_goal(const Node& map, const config::Source& source) {
  Goal goal;
  const auto read = [&](const Node& entry, void (*reader)(Goal&, const Node&)) {
    try {
      reader(goal, entry);
    } catch (const InputError& error) {
      refuse_at(source, entry.line,
                fmt::format("goal.{}: {}", config::printable(entry.key), error.what()));
    }
  };
  for (const Node& entry : map.children) read(entry, read_goal_entry);
  if (goal.objective.text.empty()) {
    refuse_at(source, map.line, "goal: it needs 'smallest' or 'largest'");
  }
  const Node* least = map.find("at_least");
  const Node* most = map.find("at_most");
  const int bounds = (least != nullptr ? 1 : 0) + (most != nullptr ? 1 : 0);
  if (bounds != (goal.metric.text.empty() ? 0 : 1)) {
    refuse_at(source, map.line, "goal: 'metric' goes with one of 'at_least' and 'at_most'");
  }
  if (bounds != 0) read(least != nullptr ? *least : *most, read_bound);
  return goal;
}

void check_figure_name(const Goal::Name& name, const Names& commands,
                       const config::Source& source) {
  static const std::map<std::string, Names> kFigures{
      {"bench",
       {"bandwidth_gbps", "latency_ns", "scaling_efficiency", "compute_ns", "size_bytes", "hops",
        "messages"}},
      {"traffic", {"offered_load",    "accepted_load",   "latency_avg_ns",   "latency_min_ns",
                   "latency_p50_ns",  "latency_p90_ns",  "latency_p99_ns",   "latency_p999_ns",
                   "latency_max_ns",  "latency_ci95_ns", "hops_avg",         "packets",
                   "messages",        "completion_ns",   "saturation_load",  "accepted_gbps",
                   "saturation_gbps", "flow_min_gbps",   "flow_median_gbps", "flow_mean_gbps",
                   "flow_max_gbps"}},
      {"check", {"nodes", "switches", "cables", "diameter"}},
      {"verify", {"packets", "mismatches", "line_coverage", "bin_coverage"}}};
  for (const char* map : {"results.", "counters.", "utilisation.", "buffers.", "sram.",
                          "breakdown_ns.", "noise.", "network."}) {
    if (boost::starts_with(name.text, map)) return;
  }
  Names known{"sram_bits", "simulated_ns"};
  for (const std::string& command : commands) {
    const auto figures = kFigures.find(command);
    if (figures == kFigures.end()) return;  // an application names its own metrics
    known.insert(known.end(), figures->second.begin(), figures->second.end());
  }
  if (std::find(known.begin(), known.end(), name.text) != known.end()) return;
  refuse_at(source, name.line,
            fmt::format("goal: {} is neither varied nor a figure of this command; did you mean {}?",
                        config::quote(name.text), nearest_name(name.text, known)));
}

}  // namespace apevp::study
