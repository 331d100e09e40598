// Brings together what each rank has found.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "platforms/cluster/simulation.h"
#include "platforms/ranks/ranks.h"
#include "platforms/usage/usage.h"

namespace cereal {

template <class Archive>
void serialize(Archive& archive, apevp::Wide& value) {
  archive(binary_data(&value, sizeof value));
}

}  // namespace cereal

namespace apevp {

struct ClusterRun;

// Collective. Each adds what the other ranks have: counters, lists and the reports of nodes.
void gather(Outcome& outcome);
void gather(ClusterRun& run);
void gather(std::vector<MisuseFinding>& findings);

template <class Archive>
std::string save_minimal(const Archive& /*archive*/, const Usage& usage) {
  return usage.serialise();
}
template <class Archive>
void load_minimal(const Archive& /*archive*/, Usage& usage, const std::string& text) {
  usage = Usage::deserialise(text);
}

/// Collective. Every rank gets the shares of all, in the order of their nodes.
template <class Share>
std::vector<Share> gather_shares(Share mine) {
  std::vector<Share> shares;
  if (Ranks::world().count() == 1) {
    shares.push_back(std::move(mine));
    return shares;
  }
  std::ostringstream out;
  cereal::BinaryOutputArchive{out}(mine);
  for (const std::string& bytes : Ranks::world().all_gather(out.str())) {
    std::istringstream in(bytes);
    cereal::BinaryInputArchive{in}(shares.emplace_back());
  }
  return shares;
}

/// Collective. The lists of all ranks, end to end.
template <class Item>
std::vector<Item> gather_lists(std::vector<Item> mine) {
  std::vector<std::vector<Item>> lists = gather_shares(std::move(mine));
  for (std::size_t rank = 1; rank < lists.size(); ++rank) {
    std::move(lists[rank].begin(), lists[rank].end(), std::back_inserter(lists[0]));
  }
  return std::move(lists[0]);
}

/// Collective. For what has a `merge`, whose result must not depend on the order.
template <class Sum>
Sum gather_sum(Sum mine) {
  std::vector<Sum> parts = gather_shares(std::move(mine));
  for (std::size_t rank = 1; rank < parts.size(); ++rank) parts[0].merge(parts[rank]);
  return std::move(parts[0]);
}

}  // namespace apevp
