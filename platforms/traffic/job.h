// Which nodes send what, when jobs share a network.
#pragma once

#include <optional>

#include "platforms/traffic/workload.h"

namespace apevp {

struct TrafficJob {
  /// Among the job's own nodes, which its pattern knows by their places in `nodes`.
  Destinations destinations;
  /// In ascending order.
  std::vector<std::uint32_t> nodes;
  std::uint32_t payload = 0;
  std::uint32_t service_level = 0;

  /// A pairing leaves one node of an odd number out.
  std::size_t senders() const {
    return nodes.size() - (destinations.pattern == Pattern::kPairing ? nodes.size() % 2 : 0);
  }
};

enum class Placement : std::uint8_t { kContiguous, kInterleaved, kRandom, kShared };
const std::vector<std::string>& placement_names();

/// The nodes of the measured job, and those of the noise, which gets `noisy` unless they share all.
std::array<std::vector<std::uint32_t>, 2> place_jobs(Placement placement, std::uint32_t nodes,
                                                     std::uint32_t noisy, std::uint64_t seed);

/// A random load on a job's nodes alone.
class JobLoad final : public Workload {
 public:
  /// `job` must outlive it, and `seed` draws its pairing. The others are RandomLoad's.
  JobLoad(const TrafficJob& job, std::uint64_t seed, double load, Time word_time, Time length);

  Cursor start(std::uint32_t node, std::uint64_t seed) const override;
  Emission take(Cursor& cursor) const override;
  bool sends(std::uint32_t node) const { return place_of_sender(node).has_value(); }

 private:
  std::optional<std::uint32_t> place_of_sender(std::uint32_t node) const;

  const std::vector<std::uint32_t>& nodes_;
  RandomLoad load_;
};

}  // namespace apevp
