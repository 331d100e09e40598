#include "platforms/study/fingerprint.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/nil_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "platforms/config/input_error.h"
#include "platforms/config/read_file.h"
#include "platforms/study/figures.h"

namespace apevp::study {
namespace {

namespace fs = std::filesystem;

// Past this, a file's stamp stands for its contents.
constexpr std::size_t kLargestRead = std::size_t{16} << 20;
// A folder with more is no copy of the sources, and the command itself will refuse it.
constexpr std::size_t kMostFiles = 20'000;

std::string stamp_of(const fs::path& file) {
  struct stat status {};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {}.{} {}.{}\n", file.string(), status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

void add_files_under(const fs::path& folder, std::vector<fs::path>& files) {
  std::error_code error;
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end && files.size() < kMostFiles; entry.increment(error)) {
    if (entry->path().filename().string().front() == '.') {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(ignored)) {
      files.push_back(entry->path());
    }
  }
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// Nothing says which words are files, so any that names one counts.
std::vector<fs::path> command_files(const Task& task) {
  std::vector<fs::path> files;
  for (std::size_t index = 1; index < task.words.size() && task.words[index] != "--"; ++index) {
    const fs::path path = fs::path(task.folder) / task.words[index];
    const std::string& before = task.words[index - 1];
    if (path != kPlatformFile && is_file(path)) files.push_back(path);
    if (boost::starts_with(before, "--") && boost::ends_with(before, "-dir")) {
      add_files_under(path, files);
    }
  }
  // A resolved platform names its files by absolute paths.
  if (task.platform.find("\"/") != std::string::npos) {
    for (const Json& value : flatten(Json::parse(task.platform))) {
      const fs::path path = label_of(value);
      if (path.is_absolute() && is_file(path)) files.push_back(path);
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<fs::path> argument_paths(const Task& task) {
  std::vector<fs::path> paths;
  const auto dashes = std::find(task.words.begin(), task.words.end(), "--");
  for (auto word = dashes; word != task.words.end(); ++word) {
    paths.push_back(fs::path(task.folder) / *word);
    const std::size_t equals = word->find('=');
    if (equals != std::string::npos)
      paths.push_back(fs::path(task.folder) / word->substr(equals + 1));
  }
  return paths;
}

}  // namespace

std::string digest_of(const std::string& bytes) {
  return to_string(
      boost::uuids::name_generator_sha1(boost::uuids::nil_uuid())(bytes.data(), bytes.size()));
}

Fingerprints::Fingerprints(const std::vector<fs::path>& program) {
  std::vector<fs::path> files{program.front()};
  for (const fs::path& part : program) add_files_under(part, files);
  std::sort(files.begin(), files.end());
  std::string stamps;
  for (const fs::path& file : files) stamps += stamp_of(file);
  program_ = digest_of(stamps);
}

std::vector<fs::path> Fingerprints::files_of(const Task& task) {
  std::vector<fs::path> files = command_files(task);
  for (const fs::path& path : argument_paths(task)) {
    if (is_file(path)) files.push_back(path);
  }
  return files;
}

const std::string& Fingerprints::contents_of(const fs::path& file) {
  const auto [entry, fresh] = contents_.try_emplace(stamp_of(file));
  try {
    if (fresh) entry->second = digest_of(config::read_file(file, kLargestRead));
  } catch (const InputError&) {
    entry->second = digest_of(entry->first);
  }
  return entry->second;
}

std::string Fingerprints::of(const Task& task) {
  Json inputs = Json::array({program_, task.words, task.platform});
  for (const fs::path& file : command_files(task))
    inputs.push_back({file.string(), contents_of(file)});
  std::string bytes;
  Json::to_cbor(inputs, bytes);
  return digest_of(bytes);
}

std::vector<std::string> Fingerprints::of_arguments(const Task& task) {
  std::vector<std::string> digests;
  for (const fs::path& path : argument_paths(task)) {
    digests.push_back(is_file(path) ? contents_of(path) : "");
  }
  return digests;
}

}  // namespace apevp::study
