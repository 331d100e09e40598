// Running other programs, and folders for their work.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace apevp {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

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
/// Runs a command here, with this process's streams. Returns whether it succeeded.
bool run_in_view(Words command);

}  // namespace apevp
