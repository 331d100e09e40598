#pragma once

#include <string>

namespace apevp::config {

/// The contents of a regular file or a pipe of at most `limit` bytes. Anything else throws an
/// InputError that names the path.
std::string read_file(const std::string& path, std::size_t limit);

}  // namespace apevp::config
