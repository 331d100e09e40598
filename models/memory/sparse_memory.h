#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>

namespace apevp {

/// Bytes that read as zero, and take no room, until they are written.
class SparseMemory {
 public:
  void read(std::uint64_t address, std::uint8_t* data, std::uint64_t length) const;
  void write(std::uint64_t address, const std::uint8_t* data, std::uint64_t length);

 private:
  static constexpr std::uint64_t kPageBytes = 4096;
  using Page = std::array<std::uint8_t, kPageBytes>;

  std::unordered_map<std::uint64_t, std::unique_ptr<Page>> pages_;
};

}  // namespace apevp
