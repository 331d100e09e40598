#pragma once

#include "models/base/message_socket.h"
#include "models/link/link_control.h"
#include "models/link/wire_protocol.h"
#include "models/packet/port_protocol.h"

namespace apevp {

/// A link controller as a module, whatever implements it.
class LinkBlock : public sc_core::sc_module, public LinkControl {
 public:
  MessageInitiator<PortProtocol> router{
      "router", [this](PortStep step, PortMessage& message, Time) { from_router(step, message); }};
  MessageInitiator<WireProtocol> wire{
      "wire", [this](WireStep step, WireMessage& message, Time) { from_wire(step, message); }};

 protected:
  using sc_module::sc_module;
  virtual void from_router(PortStep step, PortMessage& message) = 0;
  virtual void from_wire(WireStep step, WireMessage& message) = 0;
};

}  // namespace apevp
