#pragma once

#include <functional>

#include "models/base/message_socket.h"
#include "models/link/link_stats.h"
#include "models/link/wire_protocol.h"
#include "models/packet/port_protocol.h"

namespace apevp {

using regs::LinkState;

/// A link controller as the rest of a node sees it, whatever implements it.
class LinkBlock : public sc_core::sc_module {
 public:
  MessageInitiator<PortProtocol> router{
      "router", [this](PortStep step, PortMessage& message, Time) { from_router(step, message); }};
  MessageInitiator<WireProtocol> wire{
      "wire", [this](WireStep step, WireMessage& message, Time) { from_wire(step, message); }};
  /// Called when the link reaches the state `up` or leaves it.
  std::function<void()> on_change;

  virtual void set_enabled(bool enabled) = 0;
  virtual void set_node_status(std::uint8_t status) = 0;
  virtual LinkState state() const = 0;
  virtual std::uint8_t peer_status() const = 0;
  virtual const LinkStats& stats() const = 0;

 protected:
  using sc_module::sc_module;
  virtual void from_router(PortStep step, PortMessage& message) = 0;
  virtual void from_wire(WireStep step, WireMessage& message) = 0;
};

}  // namespace apevp
