#pragma once

namespace apevp::cli {

/// From now on, a reader that stops reading does not end the program.
void outlive_reader();
/// Flushes. False if any output was lost, other than by the choice of its reader.
bool flush_standard_output();

}  // namespace apevp::cli
