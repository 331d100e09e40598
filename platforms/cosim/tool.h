// Running other programs, and folders for their work.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace apevp {

using Words = std::vector<std::string>;

/// A fresh folder, removed with all that it holds. Throws InputError.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

struct ToolRun {
  bool succeeded;
  std::string out;
  std::string err;
};

/// Runs the commands at once in `folder`, with no shell. Throws InputError if one cannot start.
std::vector<ToolRun> run_tools(const std::vector<Words>& commands,
                               const std::filesystem::path& folder);
ToolRun run_tool(const Words& command, const std::filesystem::path& folder);

}  // namespace apevp
