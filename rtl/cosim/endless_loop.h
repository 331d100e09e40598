#pragma once

#include "models/base/time.h"
#include "rtl/cosim/plugin/plugin.h"

namespace apevp::cosim {

/// Evaluates the model. If that alone takes seconds of CPU time, as a procedural loop that never
/// ends would, it is abandoned with a std::runtime_error.
void eval_or_give_up(plugin::Model& model, Time now);

}  // namespace apevp::cosim
