#include "models/bus/device_socket.h"

#include <cstring>

#include "models/base/register_file.h"
#include "models/base/scheduler.h"
#include "models/bus/payload_pool.h"

namespace apevp {
namespace {

BusAccess access_of(const tlm::tlm_generic_payload& payload, bool debug) {
  return {payload.is_write(), debug, payload.get_address(), payload.get_data_ptr(),
          payload.get_data_length()};
}

}  // namespace

std::uint64_t BusAccess::value() const {
  std::uint64_t value = 0;
  std::memcpy(&value, data, std::min<std::size_t>(length, sizeof value));
  return value;
}

void BusAccess::set_value(std::uint64_t value) const {
  std::memcpy(data, &value, std::min<std::size_t>(length, sizeof value));
}

bool access_registers(RegisterFile& registers, std::uint64_t offset, const BusAccess& access) {
  if (access.write) return !access.debug && registers.write(offset, access.length, access.value());
  std::uint64_t value = 0;
  if (!registers.read(offset, access.length, value, access.debug)) return false;
  access.set_value(value);
  return true;
}

DeviceSocket::DeviceSocket(const char* name, Handler handler, DmiHandler dmi_handler)
    : BusTargetSocket(name), handler_(std::move(handler)), dmi_handler_(std::move(dmi_handler)) {
  bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
}

void DeviceSocket::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  payload.set_response_status(check_plain(payload));
  if (payload.is_response_error()) return;
  BusAccess access = access_of(payload, false);
  if (!handler_(access)) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  payload.set_dmi_allowed(static_cast<bool>(dmi_handler_));
  if (access.delay != 0) delay += Scheduler::to_kernel(access.delay);
}

tlm::tlm_sync_enum DeviceSocket::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                                 tlm::tlm_phase& phase, sc_core::sc_time& delay) {
  if (phase == tlm::BEGIN_REQ) b_transport(payload, delay);
  return tlm::TLM_COMPLETED;
}

bool DeviceSocket::get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
  return dmi_handler_ && dmi_handler_(payload.get_address(), dmi);
}

unsigned DeviceSocket::transport_dbg(tlm::tlm_generic_payload& payload) {
  BusAccess access = access_of(payload, true);
  return (payload.is_read() || payload.is_write()) && handler_(access) ? access.length : 0;
}

}  // namespace apevp
