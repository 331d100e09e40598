#pragma once

#include <gmock/gmock.h>

#include "tests/system/workspace.h"

namespace apevp::test {

/// Values of `--set`.
using Settings = Words;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline std::string text_of(const Json& value) { return value.get<std::string>(); }
inline std::string console_of(const Json& run, std::size_t node) {
  return text_of(run.at("results").at(node).at("console"));
}

/// A test that runs scenarios of one of the programs in `programs/`.
class ScenarioTest : public Workspace {
 protected:
  explicit ScenarioTest(const std::string& name, const Words& flags = {}) { build(name, flags); }

  void build(const std::string& name, const Words& flags) {
    built_ = compile(kSourceDir / "tests/system/programs" / (name + ".c"),
                     Words{"-Wall", "-Wextra", "-Werror"} + flags);
    cpu_ = std::count(flags.begin(), flags.end(), "rv32") != 0 ? "rv32" : "native";
  }

  /// On two nodes of `apenet-plus` with the host that it was built for, unless the settings say
  /// otherwise.
  Words command(const Words& arguments, const Settings& settings, const Words& options = {}) const {
    Words words{"run",   "apenet-plus",     built_, "--set", "topology.dims=2",
                "--set", "host.cpu=" + cpu_};
    for (const std::string& setting : settings) words.insert(words.end(), {"--set", setting});
    return words + options + Words{"--"} + arguments;
  }

  /// Every node must get to the end of the scenario.
  Json passes(const Words& arguments, const Settings& settings = {}) const {
    SCOPED_TRACE(testing::PrintToString(arguments + settings));
    Json run = results(command(arguments, settings));
    EXPECT_FALSE(run.at("results").empty());
    EXPECT_EQ(run.at("misuses"), Json::array());
    for (const Json& row : run.at("results")) {
      EXPECT_THAT(text_of(row.at("console")), testing::EndsWith("finished\n"));
    }
    return run;
  }

  /// With the buffers in host memory, and then in GPU memory under each way of reaching it.
  void passes_on_every_memory(const Words& arguments, const Settings& settings = {}) const {
    passes(arguments, settings);
    passes_on_every_gpu(arguments + Words{"gpu"}, settings);
  }

  void passes_on_every_gpu(const Words& arguments, const Settings& settings = {}) const {
    for (const char* gpu :
         {"gpu.direct=staged", "gpu.direct=shared", "gpu.access=bar", "gpu.access=peer-to-peer"}) {
      passes(arguments, settings + Settings{gpu});
    }
  }

 private:
  std::string built_;
  std::string cpu_;
};

}  // namespace apevp::test
