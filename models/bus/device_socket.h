#pragma once

#include <functional>
#include <tlm>

#include "models/base/time.h"

namespace apevp {

using BusTargetSocket =
    tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;
using BusInitiatorSocket =
    tlm::tlm_initiator_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;

/// One read or write, as a device sees it.
struct BusAccess {
  bool write;
  bool debug;
  std::uint64_t address;
  std::uint8_t* data;
  std::uint32_t length;
  /// The device adds how long it takes to answer.
  Time delay = 0;

  /// The data of an access of at most 8 bytes, as a little-endian number.
  std::uint64_t value() const;
  void set_value(std::uint64_t value) const;
};

class RegisterFile;
/// Serves an access from a register file. Debug writes are refused: they would have side effects.
bool access_registers(RegisterFile& registers, std::uint64_t offset, const BusAccess& access);

/// A base-protocol target that serves each access at once, by any of the three transports.
class DeviceSocket final : public BusTargetSocket, private tlm::tlm_fw_transport_if<> {
 public:
  /// Returns false for an address error.
  using Handler = std::function<bool(BusAccess& access)>;
  using DmiHandler = std::function<bool(std::uint64_t address, tlm::tlm_dmi& dmi)>;

  DeviceSocket(const char* name, Handler handler, DmiHandler dmi_handler = {});

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;
  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;

  Handler handler_;
  DmiHandler dmi_handler_;
};

}  // namespace apevp
