#pragma once

#include <array>

#include "models/bus/device_socket.h"

namespace apevp::rv32 {

/// A 16550 whose line is infinitely fast. It receives only what it sends in loop-back mode.
class Uart {
 public:
  Uart(std::function<void(char)> send, std::function<void(bool)> set_interrupt)
      : send_(std::move(send)), set_interrupt_(std::move(set_interrupt)) {}

  bool access(std::uint64_t offset, const BusAccess& access);

 private:
  std::uint8_t read(std::uint64_t offset) const;
  void finish_read(std::uint64_t offset);
  void write(std::uint64_t offset, std::uint8_t value);
  bool is_divisor(std::uint64_t offset) const;
  std::uint8_t interrupt_id() const;

  std::function<void(char)> send_;
  std::function<void(bool)> set_interrupt_;
  /// As last written, by offset.
  std::array<std::uint8_t, 8> written_{};
  std::array<std::uint8_t, 2> divisor_{};
  std::string received_;
  bool became_empty_ = false;
};

}  // namespace apevp::rv32
