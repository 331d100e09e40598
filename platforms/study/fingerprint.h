#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "platforms/study/processes.h"

namespace apevp::study {

std::string digest_of(const std::string& bytes);

/// Digests of all that a task's result depends on: its words and platform, the files that these
/// name, and the program.
class Fingerprints {
 public:
  /// `program` lists the executable, and the folders from which it loads software and RTL.
  explicit Fingerprints(const std::vector<std::filesystem::path>& program);

  /// All but the files that an application's arguments name, which it may also write.
  /// A file is read again only if its size or its time has changed.
  std::string of(const Task& task);
  /// One for each name in those arguments. It is empty if there is no such file.
  std::vector<std::string> of_arguments(const Task& task);
  /// The regular files that the task names.
  static std::vector<std::filesystem::path> files_of(const Task& task);

 private:
  const std::string& contents_of(const std::filesystem::path& file);

  std::string program_;
  /// By stamp.
  std::map<std::string, std::string> contents_;
};

}  // namespace apevp::study
