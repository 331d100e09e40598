#include <fmt/core.h>

#include <iostream>

#include "platforms/cli/command.h"
#include "platforms/cli/rtl_options.h"
#include "platforms/cli/usage_report.h"
#include "platforms/cluster/torus.h"
#include "platforms/config/describe.h"

namespace apevp::cli {
namespace {

Result check(const Platform& platform, const Arguments& /*arguments*/, bool /*quiet*/) {
  // A bench is made only for what it refuses.
  for (const std::string& block : rtl_blocks(platform)) make_bench(block, platform);
  const Torus torus(platform);
  const std::vector<std::string> cycle = torus.dependency_cycle();
  Result result;
  Json& row = result.rows.emplace_back(Json{{"nodes", torus.nodes()},
                                            {"switches", 0},
                                            {"cables", torus.cables()},
                                            {"diameter", torus.diameter()},
                                            {"deadlock_free", cycle.empty()}});
  for (const auto& [key, value] : settings_of(platform)) {
    result.report += fmt::format("{:<27} {}\n", key, value);
  }
  result.report += fmt::format("\nnodes: {}; cables: {}; diameter: {} hops\n", torus.nodes(),
                               torus.cables(), torus.diameter());
  result.report += sram_line(platform);
  if (cycle.empty()) {
    result.report += "the routes cannot deadlock\n";
    return result;
  }
  row["cycle"] = cycle;
  result.report += "the routes can deadlock: each of these channels can wait for the next\n";
  for (const std::string& channel : cycle) result.report += fmt::format("  {}\n", channel);
  std::cerr << "apevp: warning: the routes can deadlock (router.deadlock_avoidance is false)\n";
  return result;
}

}  // namespace

Command check_command() {
  Command command;
  command.name = "check";
  command.summary = "Validate a platform, and print its settings and its network's size";
  command.details = "It also says whether the routes can deadlock. Nothing is simulated.\n";
  command.run = check;
  command.reports_time = false;
  return command;
}

}  // namespace apevp::cli
