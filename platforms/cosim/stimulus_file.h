// Directed stimulus as text. docs/reference/verification.md is its format.
#pragma once

#include <string>
#include <vector>

#include "rtl/cosim/stimulus.h"

namespace apevp {

/// `name` is for messages. Throws InputError, with the line, also for an action that is `inexact`.
cosim::Stimulus parse_stimulus(const std::string& text, const std::string& name,
                               const std::vector<cosim::Action>& actions,
                               const std::vector<std::string>& inexact = {});
/// Text that parses back to the same.
std::string spell_stimulus(const cosim::Stimulus& stimulus,
                           const std::vector<cosim::Action>& actions);

}  // namespace apevp
