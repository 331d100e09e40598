#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "platforms/cosim/manifest.h"
#include "platforms/tools/tool.h"
#include "rtl/cosim/design.h"

namespace apevp {

/// Turns RTL into loaded plug-ins, through Verilator, the compiler and the cache.
class RtlBuilder {
 public:
  struct Options {
    /// The installation's folder that holds `rtl` and `plugin`.
    std::filesystem::path data;
    /// The user's RTL, or empty.
    std::filesystem::path folder;
    bool trace = false;
    bool coverage = false;
  };

  /// Both throw InputError.
  explicit RtlBuilder(Options options);
  const cosim::Library& load(const cosim::Design& design);

  /// Whether the user's folder has this block.
  bool is_users(const std::string& block) const { return users_.count(block) != 0; }

 private:
  cosim::Library build(const BlockSources& sources, const cosim::Design& design);
  void load_runtime(const std::filesystem::path& scratch);
  Words compiler(const std::filesystem::path& source) const;

  Options options_;
  std::map<std::string, BlockSources> users_;
  std::map<std::string, cosim::Library> loaded_;
  void* runtime_ = nullptr;
  std::filesystem::path verilator_include_;
  /// What every build depends on: the tools' versions and our own sources.
  std::string toolchain_;
};

}  // namespace apevp
