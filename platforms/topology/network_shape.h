#pragma once

#include <string_view>

#include "driver/routes.h"
#include "models/router/topology.h"
#include "platforms/topology/params.h"

namespace apevp {

/// A topology, with what those who build a cluster on it need besides.
class NetworkShape : public Topology {
 public:
  const TopologyParams& params() const { return params_; }
  const RoutePolicy& policy() const { return policy_; }
  const char* kind_name() const { return params_.kind_name(); }
  bool is_grid() const { return params_.is_grid(); }

  /// A torus's or a mesh's own. Any other has its nodes in one row, and their ids for addresses.
  std::array<std::uint32_t, 3> dims() const {
    return {description_.dims[0], description_.dims[1], description_.dims[2]};
  }
  /// What the driver is told.
  const ape_torus& description() const { return description_; }

  std::uint32_t nodes() const final { return nodes_; }
  std::uint32_t routers() const final { return nodes_ + switches_; }
  std::uint32_t switches() const { return switches_; }
  std::uint32_t address(std::uint32_t node) const final;
  std::optional<std::uint32_t> node_at(std::uint32_t address) const final;
  RouteRegisters registers(std::uint32_t router) const final;
  /// The cables that `next_port` leads over, from a router to a node.
  std::uint32_t hops(std::uint32_t from, std::uint32_t to) const;

  /// Switches are numbered from 0.
  std::string router_name(std::uint32_t router) const final;
  std::string port_name(End end) const final;
  /// The port of that name in lower case, cabled or not. Outside a grid, a bare number will do, and
  /// a NIC's ports also answer to "x+" and the like.
  std::optional<std::uint32_t> port_named(std::uint32_t router, std::string_view name) const;

 protected:
  NetworkShape(TopologyParams params, const RoutePolicy& policy);
  /// Each constructor calls this once.
  void set_size(std::uint32_t nodes, std::uint32_t switches);

 private:
  TopologyParams params_;
  RoutePolicy policy_;
  ape_torus description_{};
  std::uint32_t nodes_ = 0;
  std::uint32_t switches_ = 0;
};

/// Built once for each distinct shape, and never freed. The loader has refused impossible ones.
const NetworkShape& topology_of(const TopologyParams& params, const RoutePolicy& policy = {});

}  // namespace apevp
