// Load on the network alone: switches and endpoints, with no hosts.
#pragma once

#include <vector>

#include "platforms/cluster/simulation.h"
#include "platforms/config/platform.h"
#include "platforms/traffic/job.h"
#include "platforms/traffic/tally.h"
#include "platforms/usage/usage.h"

namespace apevp {

/// A packet carries its time of birth in the 48 bits of its address.
inline constexpr Time kLongestTrafficPhase = 100 * kSecond;
/// A source makes at most one packet per word time, and the shortest packet has two words.
inline constexpr double kLargestLoad = 2;

struct TrafficParams {
  /// The one that is measured.
  TrafficJob job;
  /// A neighbour that runs beside each load, at its own.
  std::optional<TrafficJob> noise;
  double noise_load = 0;
  /// Each load is run this often, with other pairs and other draws, and the runs make one point.
  std::uint32_t pairings = 1;
  /// Words per node per link word time. They run one after another, each on an empty network.
  std::vector<double> loads;
  /// Chooses loads instead, closing in on the highest that is not saturated.
  bool seeks_saturation = false;
  /// Whether that search may lengthen the warm-up and the window, to suit the network.
  bool adapts_phases = false;
  /// If there are any, they are sent instead, and all are measured.
  std::vector<TracedMessage> messages;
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
  /// Some of its packets can never arrive.
  bool stuck = false;
  /// The packets still under way at the end of a search's saturated load were not waited for.
  bool cut_short = false;
  Time warmup = 0;
  Time duration = 0;
  Tally tally;
  Time transit = 0;
  Usage usage;
  /// Of a pairing: the payload bytes that each flow delivered during the window.
  std::vector<std::uint64_t> flow_bytes;
  Tally noise;
  double noise_accepted_load = 0;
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
