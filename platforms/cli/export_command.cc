#include <fmt/core.h>

#include <iostream>

#include "platforms/cli/command.h"
#include "platforms/config/text.h"
#include "platforms/tools/tool.h"

namespace apevp::cli {

const char* const kRtlHelp =
    "usage: apevp rtl export DIR\n"
    "\n"
    "Copies the reference RTL, its proofs and its manifest into a new or empty folder,\n"
    "as a start for your own. Use it with --rtl-dir DIR.\n";

const char* const kSwHelp =
    "usage: apevp sw export DIR\n"
    "\n"
    "Copies the driver, libape, the firmware and the bundled applications into a new or\n"
    "empty folder, as a start for your own. Use it with --sw-dir DIR.\n";

int export_sources(const std::string& what, const Words& words) {
  namespace fs = std::filesystem;
  if (words.size() != 2 || words[0] != "export" || words[1].empty() || words[1][0] == '-') {
    throw InputError(fmt::format("usage: apevp {} export DIR", what));
  }
  const std::string shown = config::printable(words[1]);
  try {
    const fs::path folder = words[1];
    if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
      throw InputError(shown + " exists and is not an empty folder, so nothing is written");
    }
    fs::create_directories(folder);
    fs::copy(data_folder() / what, folder, fs::copy_options::recursive);
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: {}", shown, error.code().message()));
  }
  std::cout << fmt::format("the reference {} is in {}\n", what == "rtl" ? "RTL" : "software",
                           shown);
  return 0;
}

}  // namespace apevp::cli
