#pragma once

#include <set>
#include <string>

namespace apevp::config {

/// The contents of a regular file or a pipe of at most `limit` bytes. Anything else throws an
/// InputError that names the path.
std::string read_file(const std::string& path, std::size_t limit);
/// Every path that this process has read so far, so that no output replaces one.
const std::set<std::string>& files_read();

}  // namespace apevp::config
