// The file apevp-rtl.yaml of a folder of RTL. docs/reference/cosimulation.md is its format.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace apevp {

inline constexpr const char* kManifestName = "apevp-rtl.yaml";

struct BlockSources {
  struct Value {
    std::string text;
    /// "FILE:LINE".
    std::string place;
  };
  using Values = std::map<std::string, Value>;

  /// Of the block's entry, as "FILE:LINE".
  std::string place;
  std::string top;
  bool idle = false;
  std::vector<std::filesystem::path> files;
  std::vector<std::filesystem::path> include_dirs;
  Values defines;
  Values parameters;
  /// The platform's parameters that the top module lacks, with the one value that it is good for.
  Values fixed;
};

/// By block. Throws InputError.
std::map<std::string, BlockSources> read_manifest(const std::filesystem::path& folder);

}  // namespace apevp
