#include "platforms/config/places.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp::config {
namespace {

// A place that does not exist is a conflict with the key that gives the network its shape.
PartError missing_place(const std::string& cause, const std::string& remedy, const Node& node,
                        const TopologyParams& topology) {
  const char* key = shape_key(topology);
  const std::string value =
      topology.is_grid() ? fmt::format("{}", fmt::join(topology.dims, "x")) : topology.kind_name();
  return {fmt::format("{}: {} is {}, {}", cause, key, value, remedy), node.line, key};
}

std::uint32_t read_index(const std::string& text, const std::string& what, std::uint32_t count,
                         const Node& node, const TopologyParams& topology) {
  const std::uint64_t index = parse_count(text);
  if (index < count) return static_cast<std::uint32_t>(index);
  throw missing_place(
      fmt::format("{} {} does not exist", what, index),
      count == 0 ? "which has none"
                 : fmt::format("{} the last is {}", topology.is_grid() ? "so" : "and", count - 1),
      node, topology);
}

std::uint32_t read_node(const Node& node, const TopologyParams& topology) {
  const std::vector<std::string> items = items_of(node);
  const std::array<std::uint32_t, 3> dims = topology_of(topology).dims();
  if (node.kind == Node::Kind::kScalar && items.size() == 1) {
    return read_index(items[0], "node", dims[0] * dims[1] * dims[2], node, topology);
  }
  if (!topology.is_grid()) {
    throw missing_place("expected a node's id", "whose nodes have no coordinates", node, topology);
  }
  if (items.empty() || items.size() > dims.size()) {
    throw InputError("expected an id, or one to three coordinates");
  }
  std::uint32_t id = 0;
  for (std::size_t axis = items.size(); axis-- > 0;) {
    id = id * dims[axis] + read_index(items[axis], fmt::format("{} coordinate", "xyz"[axis]),
                                      dims[axis], node, topology);
  }
  return id;
}

std::uint32_t read_switch(const Node& node, const TopologyParams& params) {
  const Topology& topology = topology_of(params);
  return topology.nodes() +
         read_index(node.scalar(), "switch", topology.routers() - topology.nodes(), node, params);
}

// Not a `choice`, which would take the minus sign for a hyphen and ignore it.
std::uint32_t read_port(const Node& node, std::uint32_t router, const TopologyParams& params) {
  const NetworkShape& topology = topology_of(params);
  const std::string typed = lowercase(trim(node.scalar()));
  const std::optional<std::uint32_t> port = topology.port_named(router, typed);
  if (port && topology.far_end({router, *port})) return *port;
  std::vector<std::string> cabled;
  for (End end{router, 0}; end.port < topology.ports(router); ++end.port) {
    if (topology.far_end(end)) cabled.push_back(topology.port_name(end));
  }
  const std::string remedy = fmt::format("{} has {}", topology.router_name(router),
                                         cabled.empty() ? "no cables" : list_ports(cabled));
  if (!port) throw InputError(fmt::format("{} is no port: {}", quote(node.text), remedy));
  throw missing_place(fmt::format("port {} has no cable", typed), "where " + remedy, node, params);
}

Node scalar_node(const std::string& text, int line = 0) {
  return {Node::Kind::kScalar, line, "", text, {}};
}

bool follows(const std::string& name, const std::string& before) {
  const std::size_t digits = before.find_first_of("0123456789");
  return digits != std::string::npos &&
         name == before.substr(0, digits) + std::to_string(std::stoul(before.substr(digits)) + 1);
}

}  // namespace

const char* shape_key(const TopologyParams& topology) {
  return topology.is_grid() ? "topology.dims" : "topology.kind";
}

std::uint32_t parse_node(const std::string& text, const TopologyParams& topology) {
  return read_node(scalar_node(text), topology);
}

std::uint32_t parse_router(const std::string& text, const TopologyParams& topology) {
  const std::string prefix = "switch";
  if (lowercase(text).rfind(prefix, 0) != 0) return parse_node(text, topology);
  return read_switch(scalar_node(text.substr(prefix.size())), topology);
}

std::string list_ports(const std::vector<std::string>& names) {
  constexpr std::size_t kLongestSpelledOut = 3;
  std::vector<std::string> items;
  for (std::size_t first = 0; first < names.size();) {
    std::size_t end = first + 1;
    while (end < names.size() && follows(names[end], names[end - 1])) ++end;
    if (end - first <= kLongestSpelledOut) end = first + 1;
    items.push_back(names[first] + (end == first + 1 ? "" : " to " + names[end - 1]));
    first = end;
  }
  return one_of(items);
}

Binding node_set(NodeSet& set, const TopologyParams& topology) {
  const auto read = [&set, &topology](const Node& node) {
    set = {};
    if (node.kind == Node::Kind::kList) {
      for (const Node& item : node.children) set.nodes.push_back(read_node(item, topology));
    } else if (const std::string word = lowercase(trim(node.scalar())); word == "all") {
      set.all = true;
    } else if (word.find_first_not_of("0123456789, ") == std::string::npos) {
      for (const std::string& id : split(word, ',')) {
        set.nodes.push_back(read_node(scalar_node(id, node.line), topology));
      }
    } else if (word != "none") {
      throw InputError(quote(node.text) + " is not none, all or a list of nodes");
    }
    std::sort(set.nodes.begin(), set.nodes.end());
    set.nodes.erase(std::unique(set.nodes.begin(), set.nodes.end()), set.nodes.end());
  };
  const auto write = [&set] {
    return set.all ? Json("all") : set.nodes.empty() ? Json("none") : Json(set.nodes);
  };
  return {"none, all, or a list of nodes", read, write, true};
}

Binding one_node(std::uint32_t& id, const TopologyParams& topology) {
  return {"an id or coordinates",
          [&id, &topology](const Node& node) { id = read_node(node, topology); },
          [&id] { return Json(id); }};
}

std::pair<std::string, Binding> router_part(std::uint32_t& router, const TopologyParams& topology,
                                            const Node* entry) {
  const std::uint32_t nodes = topology_of(topology).nodes();
  if (entry != nullptr ? entry->find("switch") == nullptr : router < nodes) {
    return {"node", one_node(router, topology)};
  }
  if (entry != nullptr && entry->find("node") != nullptr) {
    throw PartError("name a node or a switch, not both", entry->line);
  }
  return {
      "switch",
      {"an id", [&router, &topology](const Node& node) { router = read_switch(node, topology); },
       [&router, nodes] { return Json(router - nodes); }}};
}

Binding cabled_port(std::uint32_t& port, const std::uint32_t& router,
                    const TopologyParams& topology) {
  return {topology.is_grid() ? "x+, x-, y+, y-, z+ or z-" : "p0, p1 and so on",
          [&](const Node& node) { port = read_port(node, router, topology); },
          [&] {
            return Json(topology_of(topology).port_name({router, port}));
          }};
}

}  // namespace apevp::config
