#pragma once

#include <ostream>

#include "rtl/cosim/instance.h"

namespace apevp::cosim {

/// From now on, writes a line for each rising edge, with every pin but the clock in hexadecimal.
/// A first line names the columns. `out` must outlive the simulation.
void write_vectors(Instance& instance, std::ostream& out);

}  // namespace apevp::cosim
