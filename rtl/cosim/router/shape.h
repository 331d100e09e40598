#pragma once

#include <cstdint>
#include <string>

#include "models/link/link_params.h"
#include "models/packet/packet.h"
#include "models/router/router_params.h"
#include "models/router/routing.h"
#include "rtl/cosim/design.h"

namespace apevp::cosim::router {

/// Ages are counted in a byte, and stop here.
inline constexpr std::uint32_t kOldestAge = 255;

/// The settings that need a build of their own.
struct Shape {
  /// Throws Refusal for settings that the RTL cannot honour.
  static Shape of(const RouterParams& params, std::uint32_t link_ports, const LinkParams& link);

  std::uint32_t local_ports;
  std::uint32_t channels;
  std::uint32_t beat_words;

  std::uint32_t ports() const { return regs::kLinkPorts + local_ports; }
  std::uint32_t buffers() const { return ports() * channels; }
  std::uint32_t buffer(Route at) const { return at.port * channels + at.channel; }
  Design design() const;
};

Time local_word_time(const RouterParams& params);

inline Route place(std::uint32_t port, std::uint32_t channel) {
  return {static_cast<std::uint16_t>(port), static_cast<std::uint8_t>(channel)};
}

/// "x+" to "z-", then "local0" and so on.
std::string port_name(std::uint32_t port);
/// "x+ channel 1".
std::string buffer_name(Route at);

/// A set of ports, as on a pin with a bit for each. Iteration gives the members, lowest first.
struct PortSet {
  std::uint64_t bits = 0;

  static PortSet only(std::uint32_t port) { return {std::uint64_t{1} << port}; }
  bool empty() const { return bits == 0; }
  bool has(std::uint32_t port) const { return (bits >> port & 1) != 0; }
  void add(std::uint32_t port) { bits |= only(port).bits; }
  void remove(std::uint32_t port) { bits &= ~only(port).bits; }
  PortSet without(PortSet other) const { return {bits & ~other.bits}; }
  bool operator==(PortSet other) const { return bits == other.bits; }
  bool operator!=(PortSet other) const { return bits != other.bits; }

  PortSet begin() const { return *this; }
  static PortSet end() { return {}; }
  std::uint32_t operator*() const { return static_cast<std::uint32_t>(__builtin_ctzll(bits)); }
  void operator++() { bits &= bits - 1; }
};

}  // namespace apevp::cosim::router
