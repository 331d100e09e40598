#include "models/router/router.h"

namespace apevp {

Router::Router(const sc_core::sc_module_name& name, const RouterParams& params,
               std::uint32_t link_ports, std::uint32_t channels)
    : RouterBlock(name), crossbar_(this->name(), params, link_ports, channels) {
  for (std::uint32_t index = 0; index < crossbar_.ports(); ++index) {
    sockets_.emplace_back(fmt::format("port{}", index).c_str(),
                          [inlet = crossbar_.inlet(index)](PortStep step, PortMessage& message,
                                                           Time) { inlet.send(step, message, 0); });
    crossbar_.connect(index, sockets_.back().outlet());
  }
}

void Router::set_routing(std::unique_ptr<RoutingFunction> routing) {
  crossbar_.set_routing(routing.get());
  routing_ = std::move(routing);
}

}  // namespace apevp
