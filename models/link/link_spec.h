#pragma once

#include "models/link/framing.h"
#include "models/link/link_params.h"

namespace apevp {

/// A link's parameters with what follows from them. Links that are alike may share one.
struct LinkSpec {
  explicit LinkSpec(const LinkParams& given)
      : clock(given.word_clock()),
        framed(given.framing == Framing::kWordStuffing),
        head_time(clock.cycles(framed ? kHeadWords : 1)),
        control_time(clock.cycles(framed ? kPreambleWords : 1)),
        timeout(given.effective_retry_timeout()),
        params(given) {}

  Time frame_time(const PacketBody& body) const {
    return clock.cycles(framed ? frame_words(body) : body.words());
  }

  Clock clock;
  bool framed;
  /// How long the wire takes over all that a router needs of a packet, and over a control word.
  Time head_time;
  Time control_time;
  Time timeout;
  LinkParams params;
};

}  // namespace apevp
