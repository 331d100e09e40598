// How the network has coped with the faults of its cables.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/base/time.h"

namespace apevp {

class Fabric;
class Findings;
struct Platform;

/// Of one `link-down` or `link-up`. A time is empty if that never happened.
struct Recovery {
  /// Until the routers had done all that they did.
  std::optional<Time> duration() const;

  bool repair = false;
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

// These are collective. `fabrics` has one for each router, null for those of other ranks.

/// For the faults that were due before `end`, in order of time. Empty without detours.
std::vector<Recovery> find_recoveries(const Platform& platform, const std::vector<Fabric*>& fabrics,
                                      Time end);
/// Adds the packets that wait in relays for a destination that is cut off.
void add_stranded(const std::vector<Fabric*>& fabrics, Findings& findings);

}  // namespace apevp
