// The XML that GDB asks for.
#pragma once

#include "platforms/rsp/target.h"

namespace apevp::rsp {

std::string target_description();
std::string thread_list(const Target& target);

}  // namespace apevp::rsp
