// What a study looks for among its points.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platforms/config/document.h"
#include "platforms/study/figures.h"

namespace apevp::study {

struct Goal {
  struct Name {
    std::string text;
    int line = 0;
  };

  /// A varied setting or a figure, of which the answer has the least, or with `largest` the most.
  Name objective;
  bool largest = false;
  /// The figure that must keep within the bound. Empty if any point will do.
  Name metric;
  bool at_most = false;
  double bound = 0;
  /// The bound is then a share of the metric's best value.
  bool relative = false;
  /// How the rows of a point make one figure. Empty for the mean over nodes, or else the last row.
  std::string rows;
  /// The fields that a row must have to count.
  Json where = Json::object();
  /// The axes of which each value gets an answer of its own.
  std::vector<Name> for_each;
};

/// Both throw an InputError that names the place.
Goal read_goal(const config::Node& map, const config::Source& source);
/// Refuses a name that no result of these commands has.
void check_figure_name(const Goal::Name& name, const std::vector<std::string>& commands,
                       const config::Source& source);

/// A figure of one row of a sweep. Empty if the row lacks it.
std::optional<double> figure_of(const Json& row, const std::string& name, const Goal& goal);

/// The `goal` field of a sweep's result. If the objective is a setting, `settings` has its value at
/// each row. Points that differ only in their seed count as one, with the mean of their figures.
Json answer_goal(const Goal& goal, const Json& rows, const std::vector<Json>& settings);

}  // namespace apevp::study
