#include "platforms/cosim/staged_sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "platforms/config/text.h"

namespace apevp {

namespace fs = std::filesystem;

StagedSources::StagedSources(const BlockSources& sources, const fs::path& scratch) {
  for (const fs::path& folder : sources.include_dirs) link(folder, scratch, "/");
  for (const fs::path& file : sources.files) {
    const std::string name = file.filename();
    const std::string folder = link(file.parent_path(), scratch, "/");
    const bool plain = std::all_of(name.begin(), name.end(), [](unsigned char letter) {
      return std::isalnum(letter) || letter == '_' || letter == '.' || letter == '-';
    });
    arguments_.push_back(plain ? folder + name : link(file, scratch, ".sv"));
  }
}

std::string StagedSources::link(const fs::path& target, const fs::path& scratch,
                                const std::string& suffix) {
  const bool folder = suffix == "/";
  const std::string shown = folder ? target / "" : target;
  for (const auto& [staged, users] : names_) {
    if (users == shown) return staged;
  }
  const std::string stem = fmt::format("staged{}_", names_.size());
  fs::create_symlink(fs::absolute(target.empty() ? "." : target),
                     scratch / (folder ? stem : stem + suffix));
  if (folder) arguments_.insert(arguments_.begin(), "-I" + stem);
  return names_.emplace_back(stem + suffix, shown).first;
}

std::string StagedSources::restore_paths(std::string text) const {
  for (const auto& [staged, users] : names_) text = config::replace_all(text, staged, users);
  return text;
}

}  // namespace apevp
