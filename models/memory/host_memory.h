#pragma once

#include <functional>
#include <optional>
#include <unordered_map>

#include "models/base/log.h"
#include "models/bus/device_socket.h"

namespace apevp {

/// A node's memory as the bus sees it. Only the pages that software has mapped exist, and they are
/// views of the program's own bytes. Any other access is reported.
class HostMemory : public sc_core::sc_module {
 public:
  static constexpr std::uint64_t kPageBytes = 4096;

  DeviceSocket socket;
  /// If set, makes each copy in place of `memcpy`, and fails the access by returning false.
  std::function<bool(const BusAccess& access, std::uint64_t address, void* to, const void* from,
                     std::size_t length)>
      copy;
  /// Called after each write from the bus, with the bytes that it changed.
  std::function<void(const std::uint8_t* bytes, std::size_t length)> on_write;

  HostMemory(const sc_core::sc_module_name& name, Time latency);

  /// Maps at most a page, at an address that is next to no other's, so that software which assumes
  /// contiguity fails here as it would on a real host. Empty when the addresses have run out.
  std::optional<std::uint64_t> map_page(std::uint8_t* bytes, std::uint32_t length, bool writable);
  std::optional<std::uint64_t> map_contiguous(std::uint8_t* bytes, std::uint64_t length);
  void unmap(std::uint64_t address, std::uint64_t length);

 private:
  struct Page {
    std::uint8_t* bytes;
    std::uint32_t length;
    bool writable;
  };

  /// Null if it is not mapped.
  const Page* find(std::uint64_t page);
  bool serve(BusAccess& access);
  bool grant_dmi(std::uint64_t address, tlm::tlm_dmi& dmi) const;

  Logger log_{Component::kMemory, name()};
  Time latency_;
  std::unordered_map<std::uint64_t, Page> pages_;
  /// Bursts come many to a page.
  const std::pair<const std::uint64_t, Page>* last_found_ = nullptr;
  std::uint64_t scattered_count_ = 0;
  std::uint64_t next_contiguous_ = 0;
};

}  // namespace apevp
