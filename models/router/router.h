#pragma once

#include <deque>

#include "models/router/crossbar.h"
#include "models/router/router_block.h"

namespace apevp {

/// The model of a router: a crossbar behind sockets.
class Router final : public RouterBlock {
 public:
  Router(const sc_core::sc_module_name& name, const RouterParams& params, std::uint32_t link_ports,
         std::uint32_t channels);

  MessageTarget<PortProtocol>& port(std::uint32_t index) override { return sockets_[index]; }
  void program(const RouteRegisters& registers) override { crossbar_.program(registers); }
  void set_site(const Site& site) override { crossbar_.set_site(site); }
  void reroute() override { crossbar_.reroute(); }
  std::vector<BlockedPacket> blocked() const override { return crossbar_.blocked(); }
  BusyTime& stall_meter(std::uint32_t port) override { return crossbar_.stall_meter(port); }
  Time total_stall(std::uint32_t port, Time now) const override {
    return crossbar_.total_stall(port, now);
  }

  /// With null, packets wait.
  void set_routing(std::unique_ptr<RoutingFunction> routing);

 private:
  Crossbar crossbar_;
  std::deque<MessageTarget<PortProtocol>> sockets_;
  std::unique_ptr<RoutingFunction> routing_;
};

}  // namespace apevp
