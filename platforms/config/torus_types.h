// The types of value that speak of a torus: its shape, its dimensions, its nodes and its ports.
#pragma once

#include "platforms/config/platform.h"
#include "platforms/config/value_types.h"

namespace apevp::config {

/// A node's id, from an id or from coordinates such as `1,2,3`. Throws InputError.
std::uint32_t parse_node(const std::string& text, const std::array<std::uint32_t, 3>& dims);

Binding radices(std::array<std::uint32_t, 3>& dims);
Binding dimension_order(std::array<std::uint32_t, 3>& order);
Binding node_set(NodeSet& set, const TopologyParams& topology);
Binding one_node(std::uint32_t& id, const TopologyParams& topology);
Binding cabled_port(std::uint32_t& field, const TopologyParams& topology);

}  // namespace apevp::config
