#pragma once

#include "models/gpu/gpu.h"
#include "models/ni/nic_module.h"
#include "platforms/cluster/host.h"
#include "platforms/config/platform.h"
#include "rtl/cosim/testbed.h"

namespace apevp {

/// One node: a host, a GPU and the NIC, on a bus.
class Board : public sc_core::sc_module {
 public:
  Board(const sc_core::sc_module_name& name, const Platform& platform, std::uint32_t node,
        const HostFactory& make_host, cosim::Testbed& rtl);

  const Host& host() const { return *host_; }
  Switch& fabric() { return nic_->fabric(); }
  void count(Counters& counters) const;

 private:
  HostBus bus_;
  Gpu gpu_;
  std::unique_ptr<NicModule> nic_;
  std::unique_ptr<Host> host_;
};

}  // namespace apevp
