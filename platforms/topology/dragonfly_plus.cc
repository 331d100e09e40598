#include "platforms/topology/dragonfly_plus.h"

namespace apevp::topology {

std::uint32_t DragonflyPlus::global_ports(const TopologyParams& params) {
  return params.global_links != 0 ? params.global_links : params.radix / 2;
}

DragonflyPlus::DragonflyPlus(const TopologyParams& params, const RoutePolicy& policy)
    : ManagedShape(params, policy),
      half_(params.radix / 2),
      links_(params.groups, half_, global_ports(params)) {
  set_size(params.groups * half_ * half_, params.groups * 2 * half_);
}

DragonflyPlus::Seat DragonflyPlus::seat_of(std::uint32_t router) const {
  const std::uint32_t row = (router - nodes()) / half_;
  return {row / 2, row % 2 != 0, (router - nodes()) % half_};
}

DragonflyPlus::Target DragonflyPlus::target_of(std::uint32_t node) const {
  return {node / (half_ * half_), node % (half_ * half_)};
}

std::uint32_t DragonflyPlus::router_at(Seat seat) const {
  return nodes() + (2 * seat.group + (seat.spine ? 1 : 0)) * half_ + seat.number;
}

std::optional<End> DragonflyPlus::far_end(End end) const {
  if (end.router < nodes()) {
    if (end.port != 0) return std::nullopt;
    const Target self = target_of(end.router);
    return End{router_at({self.group, false, self.node / half_}), self.node % half_};
  }
  if (end.port >= 2 * half_) return std::nullopt;
  const Seat seat = seat_of(end.router);
  if (end.port < half_) {
    if (seat.spine) return End{router_at({seat.group, false, end.port}), half_ + seat.number};
    return End{(seat.group * half_ + seat.number) * half_ + end.port, 0};
  }
  if (!seat.spine) return End{router_at({seat.group, true, end.port - half_}), seat.number};
  const auto far = links_.far_end({seat.group, seat.number, end.port - half_});
  if (!far) return std::nullopt;
  return End{router_at({far->group, true, far->router}), half_ + far->port};
}

std::uint32_t DragonflyPlus::next_port(std::uint32_t router, std::uint32_t node) const {
  if (router < nodes()) return 0;
  const Seat seat = seat_of(router);
  const Target target = target_of(node);
  const std::uint32_t leaf = target.node / half_;
  if (seat.group == target.group) {
    if (seat.spine) return leaf;
    return (seat.number == leaf ? 0 : half_) + target.node % half_;
  }
  if (!seat.spine) return half_ + links_.exit(seat.group, target.group, target.node).router;
  // A spine with no cable to that group reaches one that has through any leaf.
  const auto exit = links_.exit_near(seat.group, seat.number, target.group, target.node);
  return exit.router == seat.number ? half_ + exit.port : leaf;
}

std::uint32_t DragonflyPlus::hops_left(std::uint32_t group, std::uint32_t spine,
                                       Target target) const {
  if (group == target.group) return 1;
  return links_.exit_near(group, spine, target.group, target.node).router == spine ? 2 : 4;
}

void DragonflyPlus::offer(std::uint32_t router, std::uint32_t node, Route from,
                          Offers& offers) const {
  constexpr std::uint32_t kOffers = 4;
  if (from.channel != 0 || from.port >= half_) return;
  const Seat seat = seat_of(router);
  const Target target = target_of(node);
  const bool home = seat.group == target.group;
  const std::uint32_t seed =
      hash(target.node, links_.gap(seat.group, target.group) * half_ + seat.number);
  if (!seat.spine) {
    if (home && seat.number == target.node / half_) return;
    pick(half_, kOffers, seed, [&](std::uint32_t spine) {
      offers.add(half_ + spine, 1 + hops_left(seat.group, spine, target), home ? 2 : 3);
    });
    return;
  }
  // With one channel, a spine cannot tell whether a packet has had its detour.
  if (home || !policy().deadlock_avoidance) return;
  const std::uint32_t usual = hops_left(seat.group, seat.number, target);
  pick(links_.cabled_ports(seat.number), kOffers, seed, [&](std::uint32_t port) {
    if (const auto far = links_.far_end({seat.group, seat.number, port})) {
      offers.add(half_ + port, 1 + hops_left(far->group, far->router, target), usual);
    }
  });
}

// Nothing depends on a group's number but through how far ahead the destination's is.
std::vector<Sample> DragonflyPlus::samples() const {
  return {{ids_below(nodes(), half_), ids_below(half_ * half_)}};
}

std::uint32_t DragonflyPlus::stage(End out) const {
  if (out.router < nodes()) return kInjection;
  if (seat_of(out.router).spine) return out.port < half_ ? kDown : kGlobal;
  return out.port < half_ ? kEjection : kUp;
}

}  // namespace apevp::topology
