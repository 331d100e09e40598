#pragma once

#include <functional>

#include "models/base/counters.h"
#include "models/link/link_block.h"
#include "models/link/link_params.h"
#include "models/router/router_block.h"
#include "models/router/router_params.h"

namespace apevp {

/// Builds the blocks of one node, so that a platform can choose what stands behind the sockets.
struct BlockFactories {
  std::function<std::unique_ptr<LinkBlock>(const char* name, const LinkParams& params)> link;
  std::function<std::unique_ptr<RouterBlock>(const char* name, const RouterParams& params,
                                             std::uint32_t link_ports, std::uint32_t channels)>
      router;

  static BlockFactories models();
};

struct SwitchParams {
  RouterParams router;
  LinkParams link;
  /// Which link ports have a controller. Those of a dimension of radix 1 need none.
  std::vector<bool> fitted = std::vector<bool>(regs::kLinkPorts, true);
};

/// A router with its links: part of a NIC, or a switch on its own.
class Switch : public sc_core::sc_module {
 public:
  Switch(const sc_core::sc_module_name& name, const SwitchParams& params,
         const BlockFactories& factories);

  RouterBlock& router() { return *router_; }
  MessageTarget<PortProtocol>& local_port(std::uint32_t index) {
    return router_->port(link_ports() + index);
  }
  std::uint32_t link_ports() const { return static_cast<std::uint32_t>(links_.size()); }
  /// Null where no controller is fitted.
  LinkBlock* link(std::uint32_t port) const { return links_[port].get(); }

  void count(Counters& counters) const;
  /// A line for each packet that waits at the front of a buffer.
  std::vector<std::string> describe_blocked() const;

 private:
  std::unique_ptr<RouterBlock> router_;
  std::vector<std::unique_ptr<LinkBlock>> links_;
};

}  // namespace apevp
