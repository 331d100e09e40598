// The state of a node's NIC, as text. Making it changes nothing.
#pragma once

#include "platforms/cluster/board.h"

namespace apevp::gdb {

/// Those whose name, with its indices or without, starts with `prefix`. Throws InputError if none.
std::string report_registers(const NicModule& nic, const std::string& prefix);
std::string report_rings(const NicModule& nic, HostBus& bus);
std::string report_tlb(const NicModule& nic);
std::string report_links(NicModule& nic);

}  // namespace apevp::gdb
