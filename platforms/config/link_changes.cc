#include "platforms/config/link_changes.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "platforms/config/nearest.h"
#include "platforms/config/text.h"
#include "platforms/config/torus_types.h"

namespace apevp {
namespace {

using Dims = std::array<std::uint32_t, 3>;

std::uint32_t stride_of(const Dims& dims, std::uint32_t dimension) {
  return (dimension > 0 ? dims[0] : 1) * (dimension > 1 ? dims[1] : 1);
}

std::uint32_t position_of(const Dims& dims, std::uint32_t node, std::uint32_t dimension) {
  return node / stride_of(dims, dimension) % dims[dimension];
}

// A cable goes by the end that is on a plus port.
std::pair<std::uint32_t, std::uint32_t> plus_end(const Dims& dims, std::uint32_t node,
                                                 std::uint32_t port) {
  if (port % 2 == 0) return {node, port};
  const std::uint32_t stride = stride_of(dims, port / 2);
  const bool wraps = position_of(dims, node, port / 2) == 0;
  return {wraps ? node + (dims[port / 2] - 1) * stride : node - stride, port - 1};
}

void apply(const LinkChanges& changes, LinkParams& link) {
  if (changes.lanes != 0) link.lanes = changes.lanes;
  if (changes.lane_rate != 0) link.lane_rate = changes.lane_rate;
  if (changes.latency != 0) link.latency = changes.latency;
  if (changes.buffer != 0) link.buffer = changes.buffer;
}

}  // namespace

LinkParams link_at(const Platform& platform, std::uint32_t node, std::uint32_t port) {
  const Dims& dims = platform.topology.dims;
  const std::uint32_t dimension = port / 2;
  LinkParams link = platform.link;
  apply(platform.dimension_links[dimension], link);
  const LinkExceptions& links = platform.links;
  if (links.tiers.empty() && links.cables.empty()) return link;
  const auto cable = plus_end(dims, node, port);
  const std::uint32_t next = (position_of(dims, cable.first, dimension) + 1) % dims[dimension];
  for (const LinkExceptions::Tier& tier : links.tiers) {
    if (tier.dimension == dimension && next % tier.every == 0) apply(tier.changes, link);
  }
  if (const auto own = links.cables.find(cable); own != links.cables.end()) {
    apply(own->second, link);
  }
  return link;
}

bool links_differ(const Platform& platform) {
  const auto& all = platform.dimension_links;
  return !platform.links.tiers.empty() || !platform.links.cables.empty() ||
         std::any_of(all.begin(), all.end(), [](const LinkChanges& each) { return each.any(); });
}

namespace config {
namespace {

using LinkParts = std::vector<std::pair<std::string, Binding>>;

constexpr std::size_t kMostTiers = 64;

LinkParts change_parts(LinkChanges& changes) {
  return {{"lanes", or_auto(count, changes.lanes, kLinkLanes)},
          {"lane_rate", or_auto(rate, changes.lane_rate, kRate)},
          {"latency", or_auto(duration, changes.latency, kLinkLatency)},
          {"buffer", or_auto(size, changes.buffer, kPacketBuffer)}};
}

LinkParts tier_parts(LinkExceptions::Tier& tier) {
  return {{"dimension", choice(tier.dimension, {"x", "y", "z"})},
          {"every", count(tier.every, {1, regs::router::kRingPosition.max() + 1})}};
}

// Reads the parts that say which links are meant, of which the last may be `optional`, and then
// the changes.
void read_link_entry(const Node& entry, LinkParts parts, const std::string& optional,
                     LinkChanges& changes) {
  for (const auto& [name, binding] : parts) {
    if (name == optional || entry.find(name) != nullptr) continue;
    throw PartError(fmt::format("this entry lacks '{}' ({})", name, binding.accepts), entry.line);
  }
  for (auto& part : change_parts(changes)) parts.push_back(std::move(part));
  std::vector<std::string> names;
  for (const auto& part : parts) names.push_back(part.first);
  for (const Node& given : entry.children) {
    const auto name = std::find(names.begin(), names.end(), given.key);
    if (name == names.end()) {
      throw PartError(fmt::format("an entry with '{}' has no key {}; did you mean {}?", names[0],
                                  quote(given.key), nearest_name(given.key, names)),
                      given.line);
    }
    try {
      parts[name - names.begin()].second.read(given);
    } catch (const PartError&) {
      throw;
    } catch (const InputError& error) {
      throw PartError(fmt::format("{}: {}", given.key, error.what()), given.line);
    }
  }
  if (changes.any()) return;
  throw PartError("this entry sets none of lanes, lane_rate, latency and buffer", entry.line);
}

void read_link_exception(const Node& entry, const TopologyParams& topology, LinkExceptions& links) {
  if (entry.find("node") != nullptr || entry.find("port") != nullptr) {
    std::uint32_t node = 0;
    std::uint32_t port = 0;
    LinkChanges changes;
    read_link_entry(entry,
                    {{"node", one_node(node, topology)}, {"port", cabled_port(port, topology)}}, "",
                    changes);
    if (links.cables.emplace(plus_end(topology.dims, node, port), changes).second) return;
    throw PartError("an earlier entry names this cable, by this end or the other", entry.line);
  }
  if (entry.kind != Node::Kind::kMap) {
    throw PartError(
        "an entry looks like {dimension: x, every: 4, latency: 1 us} or {node: 0, port: x+, "
        "buffer: 8 KiB}",
        entry.line);
  }
  if (links.tiers.size() == kMostTiers) {
    throw PartError(fmt::format("more than {} entries name a dimension", kMostTiers), entry.line);
  }
  LinkExceptions::Tier& tier = links.tiers.emplace_back();
  read_link_entry(entry, tier_parts(tier), "every", tier.changes);
}

Json write_link_entry(const LinkParts& selection, LinkChanges changes) {
  Json entry;
  for (const auto& [name, binding] : selection) entry[name] = binding.write();
  for (const auto& [name, binding] : change_parts(changes)) {
    if (const Json value = binding.write(); value != "auto") entry[name] = value;
  }
  return entry;
}

}  // namespace

Binding link_list(LinkExceptions& links, const TopologyParams& topology) {
  const auto read = [&links, &topology](const Node& node) {
    if (node.kind != Node::Kind::kList) throw InputError("expected a list, or [] for none");
    links = {};
    for (const Node& entry : node.children) read_link_exception(entry, topology, links);
  };
  const auto write = [&links, &topology] {
    Json list = Json::array();
    for (auto& tier : links.tiers) list.push_back(write_link_entry(tier_parts(tier), tier.changes));
    for (const auto& [cable, changes] : links.cables) {
      auto [node, port] = cable;
      list.push_back(write_link_entry(
          {{"node", one_node(node, topology)}, {"port", cabled_port(port, topology)}}, changes));
    }
    return list;
  };
  return {
      "a list, each with dimension and perhaps every, or with node and port; and with any of "
      "lanes, lane_rate, latency and buffer",
      read, write, true};
}

}  // namespace config
}  // namespace apevp
