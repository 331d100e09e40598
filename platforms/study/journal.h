// The finished points of a study, kept so that the same command resumes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace apevp::study {

/// A folder with a file for each point, named by a digest of all that the point depends on. A file
/// appears whole or not at all and carries its own checksum, so sweeps need no lock to share it.
class Journal {
 public:
  /// In the cache folder, or if that cannot be written, beside the study. If neither can, it keeps
  /// nothing. It also removes the records that no sweep has used for a month.
  explicit Journal(const std::filesystem::path& study);

  /// Empty if there is none, or a damaged one.
  std::optional<std::string> find(const std::string& key) const;
  /// Returns false if it could not be written.
  bool keep(const std::string& key, const std::string& record) const;
  void forget(const std::string& key) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace apevp::study
