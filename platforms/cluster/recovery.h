// How the network has coped with the faults of its cables.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/base/time.h"

namespace apevp {

class Findings;
class Network;

/// Of one `link-down` or `link-up`. A time is empty if that never happened.
struct Recovery {
  /// Until the routers had done all that they did. Empty after a cut that left no way round.
  std::optional<Time> duration() const;

  bool repair = false;
  bool splits_network = false;
  std::string router;
  std::string port;
  Time at = 0;
  /// When the first and the last router changed their routes.
  std::optional<Time> first_rerouted;
  std::optional<Time> last_rerouted;
  /// The packets that were copied out of the cable's links, and when the last was sent on.
  std::uint64_t salvaged = 0;
  std::optional<Time> resent;
};

/// Collective. For the faults that were due by `end`, in order of time. Empty without detours.
std::vector<Recovery> find_recoveries(const Network& network, Time end);
/// Collective. Adds the nodes that are cut off, and the routers whose relays hold stranded packets.
void add_unreachable(const Network& network, Findings& findings);

}  // namespace apevp
