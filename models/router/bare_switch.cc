#include "models/router/bare_switch.h"

namespace apevp {

BareSwitch::BareLink::BareLink(std::string its_name, const LinkSpec& spec,
                               Outlet<PortProtocol> router)
    : name(std::move(its_name)),
      controller(name.c_str(), spec, flow, router, Outlet<WireProtocol>::to<&Phy::from_link>(&phy)),
      flow(spec.params.channels),
      phy(Outlet<WireProtocol>::to<&LinkController::from_wire, &LinkController::prefetch_for_wire>(
          &controller)) {}

BareSwitch::BareSwitch(const std::string& name, const RouterParams& params, std::uint32_t channels,
                       const Specs& specs)
    : router_name_(name + ".router"),
      crossbar_(router_name_.c_str(), params, regs::kLinkPorts, channels) {
  for (std::uint32_t port = 0; port < regs::kLinkPorts; ++port) {
    if (specs[port] == nullptr) continue;
    BareLink& link = links_[port].emplace(fmt::format("{}.link{}", name, port), *specs[port],
                                          crossbar_.inlet(port));
    crossbar_.connect(
        port, Outlet<PortProtocol>::to<&LinkController::from_router,
                                       &LinkController::prefetch_for_router>(&link.controller));
  }
}

Outlet<PortProtocol> BareSwitch::attach_local(std::uint32_t index, Outlet<PortProtocol> port) {
  crossbar_.connect(regs::kLinkPorts + index, port);
  return crossbar_.inlet(regs::kLinkPorts + index);
}

}  // namespace apevp
