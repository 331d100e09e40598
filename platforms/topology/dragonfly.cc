#include "platforms/topology/dragonfly.h"

namespace apevp::topology {

// A balanced dragonfly has half as many global ports on a router as routers in a group.
std::uint32_t Dragonfly::global_ports(const TopologyParams& params) {
  if (params.global_links != 0) return params.global_links;
  if (params.groups == 1) return 0;
  const std::uint32_t routers = params.routers_per_group;
  const std::uint32_t taken = std::min(params.nodes_per_router + routers - 1, kMostSwitchPorts);
  const std::uint32_t fewest = (params.groups - 1 + routers - 1) / routers;
  return std::max(fewest, std::min((routers + 1) / 2, kMostSwitchPorts - taken));
}

Dragonfly::Dragonfly(const TopologyParams& params, const RoutePolicy& policy)
    : ManagedShape(params, policy),
      group_routers_(params.routers_per_group),
      router_nodes_(params.nodes_per_router),
      first_global_(router_nodes_ + group_routers_ - 1),
      ports_(first_global_ + global_ports(params)),
      links_(params.groups, group_routers_, global_ports(params)) {
  set_size(params.groups * group_routers_ * router_nodes_, params.groups * group_routers_);
}

Dragonfly::Seat Dragonfly::seat_of(std::uint32_t router) const {
  return {(router - nodes()) / group_routers_, (router - nodes()) % group_routers_};
}

Dragonfly::Target Dragonfly::target_of(std::uint32_t node) const {
  const Seat seat = seat_of(nodes() + node / router_nodes_);
  return {seat, node - seat.group * group_routers_ * router_nodes_};
}

std::uint32_t Dragonfly::router_at(Seat seat) const {
  return nodes() + seat.group * group_routers_ + seat.router;
}

std::uint32_t Dragonfly::local_port(std::uint32_t from, std::uint32_t to) const {
  return router_nodes_ + (to < from ? to : to - 1);
}

std::uint32_t Dragonfly::port_for(Seat seat, GlobalLinks::Place exit) const {
  return exit.router == seat.router ? first_global_ + exit.port
                                    : local_port(seat.router, exit.router);
}

std::optional<End> Dragonfly::far_end(End end) const {
  if (end.router < nodes()) {
    if (end.port != 0) return std::nullopt;
    return End{nodes() + end.router / router_nodes_, end.router % router_nodes_};
  }
  if (end.port < router_nodes_) return End{(end.router - nodes()) * router_nodes_ + end.port, 0};
  const Seat seat = seat_of(end.router);
  if (end.port < first_global_) {
    const std::uint32_t count = end.port - router_nodes_;
    const std::uint32_t other = count < seat.router ? count : count + 1;
    return End{router_at({seat.group, other}), local_port(other, seat.router)};
  }
  const auto far = links_.far_end({seat.group, seat.router, end.port - first_global_});
  if (!far) return std::nullopt;
  return End{router_at({far->group, far->router}), first_global_ + far->port};
}

std::uint32_t Dragonfly::next_port(std::uint32_t router, std::uint32_t node) const {
  if (router < nodes()) return 0;
  const Seat seat = seat_of(router);
  const Target target = target_of(node);
  if (seat.group != target.group) {
    return port_for(seat, links_.exit_near(seat.group, seat.router, target.group, target.node));
  }
  if (seat.router != target.router) return local_port(seat.router, target.router);
  return target.node - target.router * router_nodes_;
}

std::uint32_t Dragonfly::hops_left(Seat seat, Target target) const {
  if (seat.group == target.group) return seat.router != target.router ? 1 : 0;
  const auto exit = links_.exit_near(seat.group, seat.router, target.group, target.node);
  return (exit.router != seat.router ? 1 : 0) + hops_over(exit, target);
}

std::uint32_t Dragonfly::hops_over(GlobalLinks::Place exit, Target target) const {
  const GlobalLinks::Place far = links_.far_end(exit).value_or(exit);
  return 1 + hops_left({far.group, far.router}, target);
}

void Dragonfly::offer(std::uint32_t router, std::uint32_t node, Route from, Offers& offers) const {
  constexpr std::uint32_t kGlobalOffers = 3;
  constexpr std::uint32_t kLocalOffers = 2;
  // With one channel, only the first switch can tell that a packet has not left its group.
  const bool first = from.port < router_nodes_;
  const bool second = from.port < first_global_ && policy().deadlock_avoidance;
  if (from.channel != 0 || !(first || second)) return;
  const Seat seat = seat_of(router);
  const Target target = target_of(node);
  const std::uint32_t usual = hops_left(seat, target);
  if (usual == 0) return;
  const std::uint32_t seed =
      hash(target.node, links_.gap(seat.group, target.group) * group_routers_ + seat.router);
  const auto offer_neighbour = [&](std::uint32_t other) {
    offers.add(local_port(seat.router, other), 1 + hops_left({seat.group, other}, target), usual);
  };
  std::uint32_t own = 0;
  if (seat.group != target.group) {
    own = links_.cabled_ports(seat.router);
    pick(own, kGlobalOffers, seed, [&](std::uint32_t port) {
      offers.add(first_global_ + port, hops_over({seat.group, seat.router, port}, target), usual);
    });
  }
  if (!first) return;
  if (own < kGlobalOffers) {
    pick(group_routers_ - 1, kLocalOffers, seed,
         [&](std::uint32_t count) { offer_neighbour(count < seat.router ? count : count + 1); });
  } else if (const auto next = links_.exit(seat.group, target.group, target.node + 1);
             next.router != seat.router) {
    offer_neighbour(next.router);
  }
}

// Nothing depends on a group's number but through how far ahead the destination's is.
std::vector<Sample> Dragonfly::samples() const {
  return {{ids_below(nodes(), router_nodes_), ids_below(group_routers_ * router_nodes_)}};
}

std::uint32_t Dragonfly::stage(End out) const {
  if (out.router < nodes()) return kInjection;
  if (out.port < router_nodes_) return kEjection;
  return out.port < first_global_ ? kLocal : kGlobal;
}

std::uint32_t Dragonfly::arrival_stage(End in) const {
  if (in.router < nodes()) return kEjection;
  return in.port < router_nodes_ ? std::uint32_t{kInjection} : stage(in);
}

// Between the groups, or through each of them.
std::vector<std::vector<std::uint32_t>> Dragonfly::node_orders() const {
  std::vector<std::vector<std::uint32_t>> orders(2, ids_below(nodes()));
  std::stable_sort(orders[1].begin(), orders[1].end(),
                   [this](std::uint32_t one, std::uint32_t other) {
                     return target_of(one).router < target_of(other).router;
                   });
  return orders;
}

}  // namespace apevp::topology
