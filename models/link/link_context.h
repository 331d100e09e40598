#pragma once

#include "models/base/log.h"
#include "models/base/outlet.h"
#include "models/base/scheduler.h"
#include "models/link/flow_control.h"
#include "models/link/link_params.h"
#include "models/link/link_stats.h"
#include "models/link/wire_protocol.h"
#include "models/packet/port_protocol.h"

namespace apevp {

/// What the sending and the receiving half of a link share.
struct LinkContext {
  LinkParams params;
  Clock clock;
  Scheduler& scheduler;
  Logger log;
  Outlet<PortProtocol> router;
  Outlet<WireProtocol> wire;
  std::unique_ptr<FlowControl> flow;
  LinkStats stats{};
  /// The link sequence number of the next packet to accept, which every control word carries.
  std::uint16_t expected_sequence = 0;
};

constexpr std::uint16_t wrap_link_sequence(std::uint64_t count) {
  return static_cast<std::uint16_t>(count & regs::footer::kLinkSequence.max());
}

}  // namespace apevp
