#pragma once

#include <cstdint>

#include "models/link/link_params.h"
#include "rtl/cosim/instance.h"

namespace apevp::cosim {

/// A link's settings, in the units of its RTL.
struct LinkSettings {
  /// Throws Refusal.
  explicit LinkSettings(const LinkParams& params);
  Design design() const;

  std::uint32_t channels;
  std::uint32_t buffer_words;
  std::uint32_t replay_words;
  std::uint64_t training_cycles;
  std::uint64_t timeout_cycles;
  std::uint32_t retry_limit;
};

/// The bits of `events_o`.
enum LinkEvent : std::uint8_t {
  kSentEvent,
  kReceivedEvent,
  kRetryEvent,
  kFaultEvent,
  kCorrectedEvent,
  kStuffedEvent,
  kPoisonedEvent,
  kLinkEvents
};

/// docs/reference/rtl-link.md explains them.
struct LinkPins {
  /// Each element of `tx_room_o` and `rx_freed_i`.
  using Count = std::uint16_t;

  /// Throws Refusal.
  LinkPins(Instance& rtl, std::uint32_t channels);

  Pin enable, node_status, training_cycles, timeout_cycles, retry_limit;
  Pin state, peer_status, events;
  Pin signal, skewed, wire_in_valid, wire_in, wire_out_valid, wire_out;
  Pin tx_valid, tx_data, tx_ready, tx_room;
  Pin rx_valid, rx_data, rx_ready, rx_grant, rx_erase, rx_freed;
};

}  // namespace apevp::cosim
