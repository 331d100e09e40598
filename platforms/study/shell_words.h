#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace apevp::study {

/// Splits at blanks, with the quotes and backslashes of a POSIX shell. Nothing is expanded, and no
/// other character is special. Throws InputError for a quote that is left open.
std::vector<std::string> split_words(std::string_view text);
/// Text that a shell, or `split_words`, splits into these words.
std::string join_words(const std::vector<std::string>& words);

}  // namespace apevp::study
