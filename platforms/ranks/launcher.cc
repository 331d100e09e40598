#include "platforms/ranks/launcher.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace apevp {
namespace {

bool is_launchers(const std::string& entry) {
  constexpr std::array kPrefixes{"OMPI_",      "ORTE_",       "PMI_",         "PMIX_",
                                 "SLURM_STEP", "SLURM_PMIX_", "SLURM_PROCID="};
  return std::any_of(kPrefixes.begin(), kPrefixes.end(),
                     [&](const char* prefix) { return entry.rfind(prefix, 0) == 0; });
}

std::optional<int> number_in(const Environment& environment, const std::string& name) {
  for (const std::string& entry : environment) {
    if (entry.rfind(name + '=', 0) != 0) continue;
    int value = 0;
    const char* end = entry.data() + entry.size();
    const auto [stop, error] = std::from_chars(entry.data() + name.size() + 1, end, value);
    if (stop == end && error == std::errc() && value >= 0) return value;
  }
  return std::nullopt;
}

}  // namespace

Environment current_environment() {
  Environment entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

Launch launch_in(const Environment& environment) {
  const auto number = [&](const char* name) { return number_in(environment, name); };
  // Inside an allocation mpirun starts its daemons with srun, so its own word comes first.
  std::optional<int> count = number("OMPI_COMM_WORLD_SIZE");
  std::optional<int> index = number("OMPI_COMM_WORLD_RANK");
  bool connected = true;
  // The shell of `srun --pty` is one task of a step, but what is typed into it runs only there.
  if (!count && !number("SLURM_PTY_PORT")) {
    connected = number("PMIX_RANK") || number("PMI_RANK");
    index = number("SLURM_PROCID");
    // A batch script has SLURM_NTASKS and SLURM_PROCID too, but no step and no PMI service.
    count = number("SLURM_STEP_NUM_TASKS");
    if (!count && connected) count = number("SLURM_NTASKS");
  }
  if (!count || !index || *count < 2 || *index >= *count) return {};
  return {*count, *index, connected};
}

Environment plain_environment() {
  Environment entries = current_environment();
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_launchers), entries.end());
  return entries;
}

void forget_launcher() {
  for (const std::string& entry : current_environment()) {
    if (is_launchers(entry)) unsetenv(entry.substr(0, entry.find('=')).c_str());
  }
}

}  // namespace apevp
