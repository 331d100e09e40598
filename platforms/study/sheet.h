// A sweep's rows as lines: one for each row of each point.
#pragma once

#include <string>
#include <vector>

#include "platforms/study/figures.h"

namespace apevp::study {

/// Flat maps with every field, for CSV.
Json sheet_of(const Json& rows);
/// The main figures, for a terminal, under a heading. An application's nodes share a line, which
/// has the mean of each metric, and so do the steps of a search for saturation.
std::vector<std::vector<std::string>> table_of(const Json& rows);
/// "link.buffer = 8 KiB, bus.gen = 2"
std::string spell_labels(const Json& labels);

}  // namespace apevp::study
