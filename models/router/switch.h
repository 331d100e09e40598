#pragma once

#include <functional>

#include "models/link/cable.h"
#include "models/link/link_block.h"
#include "models/router/fabric.h"
#include "models/router/router_block.h"

namespace apevp {

/// Builds the blocks of one node, so that a platform can choose what stands behind the sockets.
struct BlockFactories {
  std::function<std::unique_ptr<LinkBlock>(const char* name, const LinkParams& params)> link;
  std::function<std::unique_ptr<RouterBlock>(const char* name, const RouterParams& params,
                                             std::uint32_t link_ports, std::uint32_t channels)>
      router;

  static BlockFactories models();
};

/// A router with its links, as modules joined by sockets: part of a NIC, or a switch on its own.
class Switch final : public sc_core::sc_module, public Fabric {
 public:
  Switch(const sc_core::sc_module_name& name, const SwitchParams& params,
         const BlockFactories& factories);

  RouterBlock& router() override { return *router_; }
  std::uint32_t link_ports() const override { return static_cast<std::uint32_t>(links_.size()); }
  LinkBlock* link(std::uint32_t port) override { return links_[port].get(); }
  Outlet<PortProtocol> attach_local(std::uint32_t index, Outlet<PortProtocol> port) override;
  Phy& attach_phy(std::uint32_t port) override;

 private:
  void start_of_simulation() override;

  std::unique_ptr<RouterBlock> router_;
  std::vector<std::unique_ptr<LinkBlock>> links_;
  std::vector<std::unique_ptr<MessageInitiator<PortProtocol>>> locals_;
  std::vector<std::unique_ptr<SocketPhy>> phys_;
};

}  // namespace apevp
