#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "platforms/cosim/manifest.h"
#include "platforms/tools/tool.h"

namespace apevp {

/// A block's sources under plain names. Verilator cuts a path at its first space, and a build
/// should not depend on where the sources lie, so it sees only links in a scratch folder.
class StagedSources {
 public:
  StagedSources(const BlockSources& sources, const std::filesystem::path& scratch);

  /// The include folders and the files, for Verilator.
  const Words& arguments() const { return arguments_; }
  /// Replaces the staged names in a message. It outlives the scratch folder.
  std::string restore_paths(std::string text) const;

 private:
  std::string link(const std::filesystem::path& target, const std::filesystem::path& scratch,
                   const std::string& suffix);

  Words arguments_;
  /// The staged name and the user's.
  std::vector<std::pair<std::string, std::string>> names_;
};

}  // namespace apevp
