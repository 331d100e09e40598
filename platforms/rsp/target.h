#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace apevp::rsp {

/// Counts from 1.
using ThreadId = std::uint32_t;

/// GDB's numbers for the registers of RISC-V. Those of x0 to x31 come first.
inline constexpr std::uint32_t kPc = 32;
inline constexpr std::uint32_t kFirstCsr = 65;

/// A stopped machine with 32-bit RISC-V cores. It is given only threads that it has, and ranges
/// that end within the address space.
class Target {
 public:
  struct ThreadInfo {
    std::string name;
    std::string state;
  };

  virtual std::uint32_t thread_count() const = 0;
  virtual ThreadInfo describe(ThreadId thread) const = 0;
  virtual std::string executable() const = 0;

  virtual std::optional<std::uint32_t> read_register(ThreadId thread, std::uint32_t number) = 0;
  virtual bool write_register(ThreadId thread, std::uint32_t number, std::uint32_t value) = 0;
  /// As many of the first bytes as can be read.
  virtual std::string read_memory(ThreadId thread, std::uint32_t address, std::uint32_t length) = 0;
  virtual bool write_memory(ThreadId thread, std::uint32_t address, std::string_view bytes) = 0;
  /// Returns what to print.
  virtual std::string monitor(ThreadId thread, std::string_view command) = 0;

 protected:
  ~Target() = default;
};

}  // namespace apevp::rsp
