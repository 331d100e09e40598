// The counters of single switch ports, over a whole run.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "models/base/time.h"

namespace apevp {

class Endpoint;
class Network;
struct Platform;

struct PortReading {
  template <class Archive>
  void serialize(Archive& archive) {
    archive(router, port, state, counters, stalled);
  }

  std::uint32_t router = 0;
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
  using Endpoints = std::function<const Endpoint&(std::uint32_t node)>;

  /// Takes `all`, a node or a switch, with or without `:PORT`. Throws InputError.
  void add(const std::string& text, const Platform& platform);
  /// Those of this rank's nodes and switches.
  std::vector<PortReading> read(const Network& network, const Endpoints& endpoints, Time now) const;

 private:
  static constexpr std::uint32_t kEvery = ~0U;

  bool has(std::uint32_t router, const std::string& port) const;

  /// Routers or kEvery, each with a port's name, or with none for all its ports.
  std::set<std::pair<std::uint32_t, std::string>> wanted_;
};

}  // namespace apevp
