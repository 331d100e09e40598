#include "platforms/study/journal.h"

#include <unistd.h>

#include <fstream>
#include <sstream>
#include <vector>

#include "platforms/config/input_error.h"
#include "platforms/study/fingerprint.h"
#include "platforms/tools/build_cache.h"

namespace apevp::study {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::hours kShelfLife{30 * 24};

bool make_writable(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  return !error && access(folder.c_str(), W_OK) == 0;
}

void mark_used(const fs::path& path) {
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
}

void remove_unused(const fs::path& folder) {
  const fs::file_time_type oldest = fs::file_time_type::clock::now() - kShelfLife;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.last_write_time(error) < oldest && !error) fs::remove_all(entry, error);
  }
}

fs::path journals_in_cache() {
  try {
    return cache_folder() / "sweeps";
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace

Journal::Journal(const fs::path& study) {
  std::error_code ignored;
  const fs::path file = fs::is_regular_file(study, ignored) ? fs::canonical(study, ignored) : "";
  const std::string name = digest_of(file.string());
  const fs::path cache = journals_in_cache();
  const fs::path beside = file.parent_path() / ".apevp-sweeps";
  for (const fs::path& journals : {cache, beside}) {
    if (journals.empty() || !make_writable(journals / name)) continue;
    folder_ = journals / name;
    mark_used(folder_);
    remove_unused(journals);
    remove_unused(folder_);
    return;
  }
}

std::optional<std::string> Journal::find(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  std::ifstream file(folder_ / key, std::ios::binary);
  std::string checksum;
  std::ostringstream rest;
  if (!std::getline(file, checksum) || !(rest << file.rdbuf())) return std::nullopt;
  std::string record = rest.str();
  if (checksum != digest_of(key + record)) return std::nullopt;
  mark_used(folder_ / key);
  return record;
}

bool Journal::keep(const std::string& key, const std::string& record) const {
  std::string draft = folder_ / "draft-XXXXXX";
  if (folder_.empty() || close(mkstemp(draft.data())) != 0) return false;
  std::ofstream file(draft, std::ios::binary);
  file << digest_of(key + record) << '\n' << record;
  file.close();
  if (file && rename(draft.c_str(), (folder_ / key).c_str()) == 0) return true;
  unlink(draft.c_str());
  return false;
}

void Journal::forget(const std::string& key) const {
  if (!folder_.empty()) unlink((folder_ / key).c_str());
}

}  // namespace apevp::study
