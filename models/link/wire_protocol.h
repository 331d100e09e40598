#pragma once

#include <vector>

#include "models/link/framing.h"

namespace apevp {

/// The steps between a link and its cable. A step's time is the end of its last word.
enum class WireStep : std::uint8_t {
  kHead,     ///< MAGIC, START and the header
  kTail,     ///< the rest of that frame
  kControl,  ///< MAGIC and a control word
  kSignal,   ///< from the cable only: the far end can, or can no longer, be heard
};

/// Stands for the words that the link codec would make of it, with `flips` applied.
struct WireMessage {
  Packet packet;
  Control control;
  std::uint16_t link_sequence = 0;
  /// kHead, kControl: the wire was idle before the first word.
  bool after_idle = false;
  bool signal = false;
  Time lane_skew = 0;
  /// Bits in error, counted from the frame's opening MAGIC.
  std::vector<std::uint32_t> flips;
};

struct WireProtocol {
  using tlm_payload_type = WireMessage;
  using tlm_phase_type = WireStep;
};

}  // namespace apevp
