#pragma once

#include "platforms/cluster/job.h"

namespace apevp::rv32 {

/// What the loader leaves at the top of RAM: a `struct ape_boot`, then all that it points to.
/// The bytes end at `ram_end`, and their number is a multiple of 16.
std::string boot_record(std::uint64_t ram_end, Clock clock, const ape_board& board,
                        const std::vector<std::string>& arguments, const FirmwareImage& firmware);

}  // namespace apevp::rv32
