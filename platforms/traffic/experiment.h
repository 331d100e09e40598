// Load on the network alone: switches and endpoints, with no hosts.
#pragma once

#include <vector>

#include "platforms/cluster/simulation.h"
#include "platforms/config/platform.h"
#include "platforms/traffic/tally.h"
#include "platforms/usage/usage.h"

namespace apevp {

/// A packet carries its time of birth in the 48 bits of its address.
inline constexpr Time kLongestTrafficPhase = 100 * kSecond;
/// A source makes at most one packet per word time, and the shortest packet has two words.
inline constexpr double kLargestLoad = 2;

struct TrafficParams {
  Destinations destinations;
  /// Words per node per link word time. They run one after another, each on an empty network.
  std::vector<double> loads;
  /// Chooses loads instead, closing in on the highest that is not saturated.
  bool seeks_saturation = false;
  /// Whether that search may lengthen the warm-up and the window, to suit the network.
  bool adapts_phases = false;
  /// If there are any, they are sent instead, and all are measured.
  std::vector<TracedMessage> messages;
  std::uint32_t payload = 0;
  Time warmup = 0;
  Time duration = 0;
  /// Whether packets that wait at their source when the time is up are still sent.
  bool drain = true;
};

struct TrafficPoint {
  /// Empty for a trace whose messages all have one time.
  std::optional<double> offered_load;
  double accepted_load = 0;
  bool saturated = false;
  /// The packets still under way at the end of a search's saturated load were not waited for.
  bool cut_short = false;
  Time warmup = 0;
  Time duration = 0;
  Tally tally;
  Time transit = 0;
  Usage usage;
};

struct TrafficRun {
  Outcome outcome;
  /// Those that finished, or that came to a deadlock.
  std::vector<TrafficPoint> points;
  /// What a search found. Empty if it was cut short, or if no load saturates the network.
  std::optional<double> saturation_load;
};

/// Collective. Like `run_cluster`, it can be called once.
TrafficRun run_traffic(const Platform& platform, const RunOptions& options,
                       const TrafficParams& params);

}  // namespace apevp
