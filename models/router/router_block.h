#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/base/message_socket.h"
#include "models/packet/port_protocol.h"
#include "models/router/routing.h"

namespace apevp {

/// A packet at the front of a buffer that has not been granted.
struct BlockedPacket {
  Route from;
  /// Empty while the routes are not enabled.
  std::optional<Route> to;
  std::uint32_t words;
  std::uint32_t room;
};

/// A router as the rest of a node sees it, whatever implements it. Link ports come first.
class RouterBlock : public sc_core::sc_module {
 public:
  virtual MessageTarget<PortProtocol>& port(std::uint32_t index) = 0;
  virtual void program(const RouteRegisters& registers) = 0;
  virtual std::vector<BlockedPacket> blocked() const = 0;

 protected:
  using sc_module::sc_module;
};

}  // namespace apevp
