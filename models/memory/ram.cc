#include "models/memory/ram.h"

#include <sys/mman.h>

#include <cstring>

namespace apevp {

Ram::Ram(Window range, Time latency) : range_(range), latency_(latency) {
  void* mapped = mmap(nullptr, range.size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  bytes_ = static_cast<std::uint8_t*>(mapped);
}

Ram::~Ram() { munmap(bytes_, range_.size); }

bool Ram::serve(BusAccess& access) {
  access.delay = latency_;
  if (admit && (access.write || !access.debug) && !admit(access)) return false;
  if (!range_.holds(access.address, access.length)) return false;
  if (access.write) {
    std::memcpy(at(access.address), access.data, access.length);
  } else {
    std::memcpy(access.data, at(access.address), access.length);
  }
  return true;
}

bool Ram::grant_dmi(std::uint64_t address, tlm::tlm_dmi& dmi) const {
  const bool inside = range_.holds(address);
  dmi.set_start_address(inside ? range_.offset : address);
  dmi.set_end_address(inside ? range_.offset + range_.size - 1 : address);
  if (!inside) return false;
  dmi.set_dmi_ptr(bytes_);
  dmi.allow_read_write();
  return true;
}

}  // namespace apevp
