#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace apevp::test {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

inline const std::filesystem::path kSourceDir = APEVP_SOURCE_DIR;
inline const std::filesystem::path kBinaryDir = APEVP_BINARY_DIR;

// Exit statuses
inline constexpr int kFailed = 1;
inline constexpr int kStuck = 3;

struct Finished {
  /// The exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Finished& finished);

std::string read_text(const std::filesystem::path& path);

/// A test that uses the program as a user would, from an empty folder of its own.
class Workspace : public testing::Test {
 protected:
  Workspace();
  ~Workspace() override;

  /// The program under test: $APEVP, or else the one in the build tree.
  static std::string program();

  const std::filesystem::path& folder() const { return folder_; }
  /// Returns `name`.
  std::string write(const std::string& name, const std::string& text) const;

  /// Runs in the folder. A command that cannot be started gives status 127.
  Finished execute(const Words& command) const;
  Finished apevp(Words arguments) const;
  /// The result document of a command that must end with `status`.
  Json results(Words arguments, int status = 0) const;
  /// Builds a C program with `apevp cc`, and returns its path.
  std::string compile(const std::filesystem::path& source, const Words& flags = {}) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace apevp::test
