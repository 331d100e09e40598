// Synthetic load on the network alone: switches and endpoints, with no hosts.
#pragma once

#include <vector>

#include "platforms/cluster/histogram.h"
#include "platforms/cluster/simulation.h"
#include "platforms/config/platform.h"

namespace apevp {

struct TrafficParams {
  /// Words per node per link word time. They run one after another, each on an empty network.
  std::vector<double> loads;
  std::uint32_t payload = 0;
  Time warmup = 0;
  Time duration = 0;
  /// Whether packets that wait at their source when the time is up are still sent.
  bool drain = true;
};

/// Of the packets made, or for `accepted_load` delivered, in the window after the warm-up.
struct TrafficPoint {
  double offered_load = 0;
  double accepted_load = 0;
  Histogram latency;
  std::uint64_t hops = 0;
  bool saturated = false;
  /// The mean time from leaving the source's queue to ejection, warm-up included. Unlike the
  /// latency, it does not grow with the window when the network is saturated.
  Time transit = 0;
};

struct TrafficRun {
  Outcome outcome;
  std::vector<TrafficPoint> points;
};

/// Each packet goes to any node with equal chance, its own source included.
/// Like `run_cluster`, it can be called once.
TrafficRun run_traffic(const Platform& platform, const RunOptions& options,
                       const TrafficParams& params);

}  // namespace apevp
