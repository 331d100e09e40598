// Text as users type it, and as messages show it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace apevp::config {

/// Changes ASCII letters only, whatever the locale.
std::string lowercase(std::string_view text);
/// Also removes the no-break spaces that come with text copied from a paper.
std::string_view trim(std::string_view text);
std::string replace_all(std::string_view text, std::string_view old, std::string_view fresh);
/// Empty pieces are kept.
std::vector<std::string> split(std::string_view text, char separator);
/// What a name is compared by: "PCI-X" and "pcix" agree, as do "8b/10b" and "8b10b".
std::string loose_form(std::string_view name);

/// Control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);
/// Printable, in quotes, and cut short if it is long.
std::string quote(std::string_view text);
/// "a, b or c".
std::string one_of(const std::vector<std::string>& names);

}  // namespace apevp::config
