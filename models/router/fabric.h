#pragma once

#include <string>
#include <vector>

#include "models/base/counters.h"
#include "models/link/link_control.h"
#include "models/link/phy.h"
#include "models/packet/port_protocol.h"
#include "models/router/router_control.h"
#include "models/router/router_params.h"

namespace apevp {

struct SwitchParams {
  RouterParams router;
  LinkParams link;
  /// Which link ports have a controller. Those of a dimension of radix 1 need none.
  std::vector<bool> fitted = std::vector<bool>(regs::kLinkPorts, true);
  /// Empty, or in place of `link` for each port. All have its number of channels.
  std::vector<LinkParams> links{};

  const LinkParams& link_at(std::uint32_t port) const { return links.empty() ? link : links[port]; }
};

/// A router with its links, as the rest of a node and the cables see it.
class Fabric {
 public:
  virtual RouterControl& router() = 0;
  virtual std::uint32_t link_ports() const = 0;
  /// Null where no controller is fitted.
  virtual LinkControl* link(std::uint32_t port) = 0;

  // Call these once for a port, during elaboration, inside the module that is to own any socket.
  /// Takes where the router's steps go, and returns where the local port's go.
  virtual Outlet<PortProtocol> attach_local(std::uint32_t index, Outlet<PortProtocol> port) = 0;
  virtual Phy& attach_phy(std::uint32_t port) = 0;

  void count(Counters& counters);
  void survey(Survey& survey);
  /// A line for each packet that waits at the front of a buffer.
  std::vector<std::string> describe_blocked();

 protected:
  ~Fabric() = default;
};

}  // namespace apevp
