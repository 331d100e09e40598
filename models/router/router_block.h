#pragma once

#include "models/base/message_socket.h"
#include "models/packet/port_protocol.h"
#include "models/router/router_control.h"

namespace apevp {

/// A router as a module, whatever implements it.
class RouterBlock : public sc_core::sc_module, public RouterControl {
 public:
  virtual MessageTarget<PortProtocol>& port(std::uint32_t index) = 0;

 protected:
  using sc_module::sc_module;
};

}  // namespace apevp
