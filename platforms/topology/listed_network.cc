#include "platforms/topology/listed_network.h"

namespace apevp::topology {

/// Fills the table, a destination at a time, working outwards from it.
class ListedNetwork::Planner {
 public:
  explicit Planner(const ListedNetwork& network)
      : network_(network), ways_(network.routers()), ranked_(network.outwards_from(0)) {}

  /// Returns the channels that the routes need.
  std::uint32_t plan_shortest(std::uint32_t node, std::uint8_t* ports) {
    start(node);
    std::uint32_t turns = 0;
    for (std::size_t done = 0; done != reached_.size();) {  // it grows
      const std::uint32_t router = reached_[done++];
      reach_neighbours(router, false);
      if (router == node) continue;
      keep_cheapest(router, [&](std::uint32_t next) {
        if (ways_[next].hops + 1 != ways_[router].hops) return kNone;
        return leads_up(router, next) ? ways_[next].cost | 1 : (ways_[next].cost + 1) & ~1U;
      });
      if (router < network_.nodes()) turns = std::max(turns, ways_[router].cost / 2);
    }
    choose(node, ports);
    return turns + 1;
  }

  // A router that can reach the node by going down does so, whichever way the packet came. Any
  // other goes up.
  void plan_up_down(std::uint32_t node, std::uint8_t* ports) {
    start(node);
    for (std::size_t done = 0; done != reached_.size();) {  // it grows
      const std::uint32_t router = reached_[done++];
      reach_neighbours(router, true);
      if (router == node) continue;
      keep_cheapest(router, [&](std::uint32_t next) {
        return !leads_up(router, next) && ways_[next].hops + 1 == ways_[router].hops ? 0 : kNone;
      });
    }
    for (const std::uint32_t router : ranked_) {
      if (ways_[router].hops != kNone) continue;
      keep_cheapest(router, [&](std::uint32_t next) {
        return leads_up(router, next) ? ways_[next].hops : kNone;
      });
      ways_[router].hops = ways_[router].cost + 1;
      reached_.push_back(router);
    }
    choose(node, ports);
  }

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX - 1;

  struct Way {
    std::uint32_t hops = kNone;
    /// Of a shortest route: twice its turns from down to up, and 1 more if it starts upwards.
    std::uint32_t cost = 0;
    /// Its links that are equally good, in `cheapest_`.
    std::uint32_t first = 0, count = 0;
    /// The most ways in which a packet can have chosen before it gets here.
    std::uint32_t choices = 1;
  };

  bool leads_up(std::uint32_t from, std::uint32_t to) const {
    return network_.ranks_[to] < network_.ranks_[from];
  }

  void start(std::uint32_t node) {
    cheapest_.clear();
    std::fill(ways_.begin(), ways_.end(), Way{});
    ways_[node].hops = 0;
    reached_.assign(1, node);
  }

  void reach_neighbours(std::uint32_t router, bool only_up) {
    for (const Link& link : network_.links_[router]) {
      if (ways_[link.router].hops != kNone || (only_up && !leads_up(router, link.router))) continue;
      ways_[link.router].hops = ways_[router].hops + 1;
      reached_.push_back(link.router);
    }
  }

  template <class Cost>
  void keep_cheapest(std::uint32_t router, const Cost& cost_through) {
    Way& way = ways_[router];
    way.cost = kNone;
    way.first = cheapest_.size();
    for (const Link& link : network_.links_[router]) {
      const std::uint32_t cost = cost_through(link.router);
      if (cost < way.cost) cheapest_.resize(way.first);
      way.cost = std::min(way.cost, cost);
      if (cost == way.cost) cheapest_.push_back(link);
    }
    way.count = cheapest_.size() - way.first;
  }

  // Each router on a route goes by the next digit of the node's id, as d-mod-k does. A hash takes
  // over when the digits run out.
  void choose(std::uint32_t node, std::uint8_t* ports) {
    const std::uint32_t nodes = network_.nodes();
    for (auto router = reached_.rbegin(); *router != node; ++router) {
      const Way& way = ways_[*router];
      const std::uint32_t choices = std::min(way.choices * way.count, nodes + 1);
      const std::uint32_t digits = choices > nodes ? hash(node, *router) : node / way.choices;
      ports[*router] = cheapest_[way.first + digits % way.count].port;
      for (std::uint32_t at = way.first; at < way.first + way.count; ++at) {
        std::uint32_t& later = ways_[cheapest_[at].router].choices;
        later = std::max(later, choices);
      }
    }
  }

  const ListedNetwork& network_;
  std::vector<Way> ways_;
  std::vector<std::uint32_t> ranked_, reached_;
  std::vector<Link> cheapest_;
};

ListedNetwork::ListedNetwork(const TopologyParams& params, const RoutePolicy& policy)
    : ManagedShape(params, policy) {
  std::uint32_t node_count = 0;
  std::uint32_t switch_count = 0;
  for (const auto& cable : *params.cables) {
    for (const ListedEnd& end : cable) {
      std::uint32_t& count = end.is_switch ? switch_count : node_count;
      count = std::max(count, end.number + 1);
    }
  }
  set_size(node_count, switch_count);
  far_.resize(routers());
  links_.resize(routers());
  const auto end_of = [&](const ListedEnd& end) {
    return End{(end.is_switch ? node_count : 0) + end.number, end.port};
  };
  for (const auto& cable : *params.cables) {
    for (std::size_t side = 0; side < cable.size(); ++side) {
      const End near = end_of(cable[side]);
      if (near.port >= far_[near.router].size()) far_[near.router].resize(near.port + 1);
      far_[near.router][near.port] = end_of(cable[1 - side]);
    }
  }
  for (std::uint32_t router = 0; router < routers(); ++router) {
    for (std::uint32_t port = 0; port < far_[router].size(); ++port) {
      if (const auto& far = far_[router][port]) links_[router].push_back({port, far->router});
    }
  }
  ranks_.resize(routers());
  std::uint32_t rank = 0;
  for (const std::uint32_t router : outwards_from(0)) ranks_[router] = rank++;
}

std::vector<std::uint32_t> ListedNetwork::outwards_from(std::uint32_t router) const {
  std::vector<std::uint32_t> order{router};
  std::vector<bool> seen(routers());
  seen[router] = true;
  for (std::size_t done = 0; done < order.size(); ++done) {
    for (const Link& link : links_[order[done]]) {
      if (!seen[link.router]) order.push_back(link.router);
      seen[link.router] = true;
    }
  }
  return order;
}

const ListedNetwork::Table& ListedNetwork::table() const {
  if (!table_.ports.empty()) return table_;
  table_.ports.resize(std::size_t{nodes()} * routers());
  const auto row = [this](std::size_t node) { return &table_.ports[node * routers()]; };
  const auto too_many = [this] {
    return policy().deadlock_avoidance && table_.channels > kMostChannels;
  };
  Planner planner(*this);
  for (std::uint32_t node = 0; node < nodes() && !too_many(); ++node) {
    table_.channels = std::max(table_.channels, planner.plan_shortest(node, row(node)));
  }
  if (too_many()) {
    table_.channels = 1;
    for (std::uint32_t node = 0; node < nodes(); ++node) planner.plan_up_down(node, row(node));
  }
  return table_;
}

std::optional<End> ListedNetwork::far_end(End end) const {
  return end.port < far_[end.router].size() ? far_[end.router][end.port] : std::nullopt;
}

std::uint32_t ListedNetwork::next_port(std::uint32_t router, std::uint32_t node) const {
  return table().ports[std::size_t{node} * routers() + router];
}

std::vector<Sample> ListedNetwork::samples() const {
  return {{ids_below(nodes()), ids_below(nodes())}};
}

// Each link up is of a later stage than the one before, each link down too, and down comes last.
std::uint32_t ListedNetwork::stage(End out) const {
  const std::uint32_t rank = ranks_[far_end(out).value_or(out).router];
  return rank < ranks_[out.router] ? routers() - 1 - rank : routers() + rank;
}

// As the list numbers them, and outwards from a few.
std::vector<std::vector<std::uint32_t>> ListedNetwork::node_orders() const {
  constexpr std::uint32_t kStarts = 16;
  std::vector<std::vector<std::uint32_t>> orders{ids_below(nodes())};
  pick(nodes(), kStarts, 0, [&](std::uint32_t start) {
    std::vector<std::uint32_t>& order = orders.emplace_back(outwards_from(start));
    order.erase(std::remove_if(order.begin(), order.end(),
                               [this](std::uint32_t router) { return router >= nodes(); }),
                order.end());
  });
  return orders;
}

}  // namespace apevp::topology
