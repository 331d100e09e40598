// The counters of single switch ports, over a whole run.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "models/base/time.h"

namespace apevp {

class Endpoint;
class Fabric;

struct PortReading {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(node, port, state, counters, stalled);
  }

  std::uint32_t node = 0;
  /// Such as "x+" or "local0".
  std::string port;
  /// Of a link.
  std::string state;
  std::vector<std::pair<std::string, std::uint64_t>> counters;
  /// For how long the output had a packet ready and no room for it.
  Time stalled = 0;
};

class PortSelection {
 public:
  /// Takes `all`, `NODE`, `NODE:PORT` or `all:PORT`. Throws InputError.
  void add(const std::string& text, const std::array<std::uint32_t, 3>& dims,
           std::uint32_t local_ports);
  /// Appends the readings of this node's selected ports.
  void read(std::uint32_t node, Fabric& fabric, const Endpoint& endpoint, Time now,
            std::vector<PortReading>& readings) const;

 private:
  static constexpr std::uint32_t kEvery = ~0U;

  bool has(std::uint32_t node, std::uint32_t port) const;

  /// Nodes and ports. Either may be kEvery.
  std::set<std::pair<std::uint32_t, std::uint32_t>> wanted_;
};

}  // namespace apevp
