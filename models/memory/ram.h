#pragma once

#include <memory>

#include "models/base/register_spec.h"
#include "models/bus/device_socket.h"

namespace apevp {

/// Zeroed memory in one piece. Pages that are never touched take no room.
class Ram {
 public:
  /// If set, it is asked before each access but a debug read, and refuses it by returning false.
  std::function<bool(const BusAccess& access)> admit;

  /// Throws std::bad_alloc.
  Ram(Window range, Time latency);
  Ram(const Ram&) = delete;
  Ram& operator=(const Ram&) = delete;
  ~Ram();

  Window range() const { return range_; }
  std::uint8_t* at(std::uint64_t address) const { return bytes_ + (address - range_.offset); }

  /// The two handlers of a DeviceSocket.
  bool serve(BusAccess& access);
  bool grant_dmi(std::uint64_t address, tlm::tlm_dmi& dmi) const;

 private:
  Window range_;
  Time latency_;
  std::uint8_t* bytes_;
};

}  // namespace apevp
