#include "platforms/cosim/plugin_cache.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <boost/interprocess/sync/file_lock.hpp>
#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/nil_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cstdlib>
#include <fstream>
#include <mutex>

#include "platforms/config/input_error.h"
#include "platforms/config/text.h"

namespace apevp {
namespace {

namespace fs = std::filesystem;

fs::path variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

fs::path cache_folder() {
  fs::path folder = variable("APEVP_CACHE");
  if (folder.empty() && !variable("XDG_CACHE_HOME").empty()) {
    folder = variable("XDG_CACHE_HOME") / "apevp";
  }
  if (folder.empty() && !variable("HOME").empty()) folder = variable("HOME") / ".cache" / "apevp";
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (!folder.empty() && !error && access(folder.c_str(), W_OK) == 0) return fs::absolute(folder);
  throw InputError(fmt::format("RTL cannot be built in {}; set APEVP_CACHE to a folder for it",
                               config::quote(folder.string())));
}

void* load_cached(const std::string& name, const std::string& recipe, bool global,
                  const std::function<fs::path()>& build) {
  const boost::uuids::name_generator_sha1 digest(boost::uuids::nil_uuid());
  const std::string stem = cache_folder() / (name + '-' + to_string(digest(recipe)));
  const std::string library = stem + ".so";
  const std::string receipt = stem + ".size";
  std::ofstream(receipt, std::ios::app).close();
  // Closing any descriptor of the receipt would drop a lock on it, so the lock has its own file.
  const std::string lock_name = stem + ".lock";
  std::ofstream(lock_name, std::ios::app).close();
  boost::interprocess::file_lock lock(lock_name.c_str());
  const std::lock_guard held(lock);

  // The loader dies of a file that was cut short, so its size is checked first.
  const int mode = RTLD_NOW | (global ? RTLD_GLOBAL : RTLD_LOCAL);
  std::uintmax_t size = 0;
  std::error_code missing;
  if (std::ifstream(receipt) >> size && size == fs::file_size(library, missing)) {
    if (void* loaded = dlopen(library.c_str(), mode)) return loaded;
  }
  fs::rename(build(), library);
  std::ofstream(receipt) << fs::file_size(library);
  if (void* loaded = dlopen(library.c_str(), mode)) return loaded;
  throw InputError(fmt::format("the {} cannot be loaded: {}", name, dlerror()));
}

}  // namespace apevp
