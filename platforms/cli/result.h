// What a command found, and its forms for programs. docs/reference/results.md is their format.
#pragma once

#include <nlohmann/json.hpp>

#include "platforms/cluster/simulation.h"
#include "platforms/config/platform.h"

namespace apevp::cli {

using Json = nlohmann::ordered_json;

struct Result {
  Outcome outcome;
  std::uint64_t seed = 1;
  Json rows = Json::array();
  /// The same for people: whole lines.
  std::string report{};
  /// What to do about a failure. It follows the diagnosis on standard error.
  std::string advice{};
};

double nanoseconds(Time time);
/// A number for a table, or a dash for null.
std::string figure(const Json& value, int decimals);
const char* name_of(RunStatus status);
int exit_status(RunStatus status);

std::string to_json_text(const std::string& command, const Platform& platform, const Result& result,
                         double wall_seconds);
/// A column per field; those of a nested map are named `map.field`.
std::string to_csv_text(const Json& rows);

}  // namespace apevp::cli
