#include "platforms/traffic/job.h"

#include <algorithm>
#include <numeric>

namespace apevp {
namespace {

// std::shuffle differs between libraries.
std::vector<std::uint32_t> shuffled(std::size_t count, Random random) {
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (; count > 1; --count) std::swap(order[count - 1], order[random.below(count)]);
  return order;
}

Destinations with_partners(const TrafficJob& job, std::uint64_t seed) {
  Destinations destinations = job.destinations;
  if (destinations.pattern != Pattern::kPairing) return destinations;
  const std::vector<std::uint32_t> order = shuffled(job.nodes.size(), Random(seed, "pairing"));
  destinations.partners.resize(order.size());
  for (std::size_t index = 0; index < order.size(); ++index) {
    destinations.partners[order[index]] = order[std::min(index ^ 1, order.size() - 1)];
  }
  return destinations;
}

}  // namespace

const std::vector<std::string>& placement_names() {
  static const std::vector<std::string> kNames{"contiguous", "interleaved", "random", "shared"};
  return kNames;
}

std::array<std::vector<std::uint32_t>, 2> place_jobs(Placement placement, std::uint32_t nodes,
                                                     std::uint32_t noisy, std::uint64_t seed) {
  const std::vector<std::uint32_t> order =
      shuffled(placement == Placement::kRandom ? nodes : 0, Random(seed, "placement"));
  const auto is_noisy = [&](std::uint32_t node) {
    if (placement == Placement::kInterleaved)
      return std::uint64_t{node + 1} * noisy % nodes < noisy;
    return (placement == Placement::kRandom ? order[node] : node) >= nodes - noisy;
  };
  std::array<std::vector<std::uint32_t>, 2> jobs;
  for (std::uint32_t node = 0; node < nodes; ++node) {
    jobs[placement != Placement::kShared && is_noisy(node) ? 1 : 0].push_back(node);
  }
  if (placement == Placement::kShared) jobs[1] = jobs[0];
  return jobs;
}

JobLoad::JobLoad(const TrafficJob& job, std::uint64_t seed, double load, Time word_time,
                 Time length)
    : nodes_(job.nodes), load_(with_partners(job, seed), load, job.payload, word_time, length) {}

Cursor JobLoad::start(std::uint32_t node, std::uint64_t seed) const {
  const std::optional<std::uint32_t> place = place_of_sender(node);
  return place ? load_.start(*place, seed) : Cursor{};
}

Emission JobLoad::take(Cursor& cursor) const {
  Emission packet = load_.take(cursor);
  packet.destination = nodes_[packet.destination];
  return packet;
}

std::optional<std::uint32_t> JobLoad::place_of_sender(std::uint32_t node) const {
  const auto found = std::lower_bound(nodes_.begin(), nodes_.end(), node);
  if (found == nodes_.end() || *found != node) return std::nullopt;
  const auto place = static_cast<std::uint32_t>(found - nodes_.begin());
  const std::vector<std::uint32_t>& partners = load_.destinations().partners;
  if (!partners.empty() && partners[place] == place) return std::nullopt;
  return place;
}

}  // namespace apevp
