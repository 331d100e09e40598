#include "platforms/config/torus_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "platforms/config/text.h"
#include "platforms/config/units.h"

namespace apevp::config {
namespace {

using Triple = std::array<std::uint32_t, 3>;

constexpr std::string_view kAxes = "xyz";
constexpr std::uint64_t kLargestRadix = regs::router::kRingPosition.max() + 1;
constexpr unsigned kAddressBits = regs::header::kDestination.width;
constexpr const char* kDimsKey = "topology.dims";

// A YAML list, or one text with commas.
std::vector<std::string> items_of(const Node& node) {
  if (node.kind == Node::Kind::kMap) throw InputError("expected a list, not a map");
  if (node.kind != Node::Kind::kList) return split(node.scalar(), ',');
  std::vector<std::string> items;
  for (const Node& child : node.children) items.push_back(child.scalar());
  return items;
}

std::string shape_of(const Triple& dims) {
  return fmt::format("{}x{}x{}", dims[0], dims[1], dims[2]);
}

Triple read_radices(Node node) {
  node.text = replace_all(replace_all(lowercase(node.text), "\u00d7", ","), "x", ",");
  const std::vector<std::string> items = items_of(node);
  Triple dims{1, 1, 1};
  if (items.empty() || items.size() > dims.size()) {
    throw InputError(fmt::format("expected one to three radices, not {}", items.size()));
  }
  unsigned bits = 0;
  for (std::size_t axis = 0; axis < items.size(); ++axis) {
    const std::uint64_t radix = parse_count(items[axis]);
    if (radix < 1 || radix > kLargestRadix) {
      throw InputError(fmt::format("the {} radix is {}, but must be 1 to {}", kAxes[axis], radix,
                                   kLargestRadix));
    }
    dims[axis] = static_cast<std::uint32_t>(radix);
    for (std::uint64_t highest = radix - 1; highest != 0; highest >>= 1) ++bits;
  }
  if (bits > kAddressBits) {
    throw InputError(fmt::format("the coordinates of {} need {} bits, but a node address has {}",
                                 shape_of(dims), bits, kAddressBits));
  }
  return dims;
}

Triple read_order(const Node& node) {
  std::string letters;
  for (const std::string& item : items_of(node)) letters += loose_form(item);
  if (!std::is_permutation(letters.begin(), letters.end(), kAxes.begin(), kAxes.end())) {
    throw InputError(fmt::format("{} does not name each of x, y and z once", quote(letters)));
  }
  Triple order{};
  for (std::size_t turn = 0; turn < order.size(); ++turn) {
    order[turn] = static_cast<std::uint32_t>(kAxes.find(letters[turn]));
  }
  return order;
}

std::uint32_t read_node(const Node& node, const Triple& dims) {
  const std::vector<std::string> items = items_of(node);
  const auto outside = [&](const std::string& what, std::uint64_t value, std::uint64_t count) {
    return PartError(fmt::format("{} {} does not exist: {} is {}, so the last is {}", what, value,
                                 kDimsKey, shape_of(dims), count - 1),
                     node.line, kDimsKey);
  };
  if (node.kind == Node::Kind::kScalar && items.size() == 1) {
    const std::uint64_t id = parse_count(items[0]);
    const std::uint32_t nodes = dims[0] * dims[1] * dims[2];
    if (id >= nodes) throw outside("node", id, nodes);
    return static_cast<std::uint32_t>(id);
  }
  if (items.empty() || items.size() > dims.size()) {
    throw InputError("expected an id, or one to three coordinates");
  }
  std::uint64_t id = 0;
  for (std::size_t axis = items.size(); axis-- > 0;) {
    const std::uint64_t position = parse_count(items[axis]);
    if (position >= dims[axis]) {
      throw outside(fmt::format("{} coordinate", kAxes[axis]), position, dims[axis]);
    }
    id = id * dims[axis] + position;
  }
  return static_cast<std::uint32_t>(id);
}

}  // namespace

std::uint32_t parse_node(const std::string& text, const Triple& dims) {
  Node node;
  node.kind = Node::Kind::kScalar;
  node.text = text;
  return read_node(node, dims);
}

Binding radices(Triple& dims) {
  return {fmt::format("one to three radices from 1 to {}, within {} address bits", kLargestRadix,
                      kAddressBits),
          [&dims](const Node& node) { dims = read_radices(node); }, [&dims] { return Json(dims); }};
}

Binding dimension_order(Triple& order) {
  return {"x, y and z in any order", [&order](const Node& node) { order = read_order(node); },
          [&order] {
            return Json(std::string{kAxes.at(order[0]), kAxes.at(order[1]), kAxes.at(order[2])});
          }};
}

Binding node_set(NodeSet& set, const TopologyParams& topology) {
  const auto read = [&set, &topology](const Node& node) {
    set = {};
    if (node.kind == Node::Kind::kList) {
      for (const Node& item : node.children) set.nodes.push_back(read_node(item, topology.dims));
    } else if (const std::string word = lowercase(trim(node.scalar())); word == "all") {
      set.all = true;
    } else if (word.find_first_not_of("0123456789, ") == std::string::npos) {
      for (const std::string& id : split(word, ',')) {
        set.nodes.push_back(read_node({Node::Kind::kScalar, node.line, "", id, {}}, topology.dims));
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
          [&id, &topology](const Node& node) { id = read_node(node, topology.dims); },
          [&id] { return Json(id); }};
}

// Not a `choice`, which would take the minus sign for a hyphen and ignore it.
Binding cabled_port(std::uint32_t& field, const TopologyParams& topology) {
  static const std::vector<std::string> kNames{"x+", "x-", "y+", "y-", "z+", "z-"};
  return {one_of(kNames),
          [&field, &dims = topology.dims](const Node& node) {
            const auto name =
                std::find(kNames.begin(), kNames.end(), lowercase(trim(node.scalar())));
            if (name == kNames.end()) {
              throw InputError(fmt::format("{} is not {}", quote(node.text), one_of(kNames)));
            }
            field = static_cast<std::uint32_t>(name - kNames.begin());
            if (dims[field / 2] > 1) return;
            throw PartError(
                fmt::format("port {} has no cable: {} is {}", *name, kDimsKey, shape_of(dims)),
                node.line, kDimsKey);
          },
          [&field] { return Json(kNames.at(field)); }};
}

}  // namespace apevp::config
