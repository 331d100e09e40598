// Extended Hamming code over the header: 8 check bits for 120 data bits.
// docs/reference/wire-format.md defines it.
#pragma once

#include "models/packet/packet.h"

namespace apevp {

enum class EccResult : std::uint8_t { kClean, kCorrected, kUncorrectable };

/// Fills in the check bits.
Word with_ecc(Word header);
/// Mends one flipped bit in place, and detects any two.
EccResult correct_header(Word& header);

}  // namespace apevp
