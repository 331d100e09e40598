#pragma once

#include "rtl/cosim/link/protocol_check.h"
#include "rtl/cosim/link/receive_check.h"
#include "rtl/cosim/link/send_check.h"

namespace apevp::cosim {

/// Checks every output of a link against the wire format, from its pins alone. It demands no
/// particular cycle of anything, only that what is owed comes. Its methods throw Mismatch.
class LinkScoreboard {
 public:
  LinkScoreboard(Instance& rtl, const LinkPins& pins, const LinkSettings& settings);

  /// Call it before each edge. Returns whether the RTL owes anything.
  bool observe();
  /// Checks the word that a channel shows after an edge, before anything acts on it.
  void check_received_word(std::uint8_t channel) { receive_.check_word(channel); }
  /// How many of its packets the link has heard to be safe.
  std::uint64_t acknowledged() const { return send_.acknowledged(); }

 private:
  bool check_events();

  LinkWatch watch_;
  ReceiveCheck receive_{watch_};
  SendCheck send_{watch_};
  ProtocolCheck protocol_{watch_, receive_, send_};
  std::array<std::uint64_t, kLinkEvents> counted_{};
  Patience events_patience_;
};

}  // namespace apevp::cosim
