#include "models/router/damage.h"

#include <algorithm>
#include <map>
#include <queue>

namespace apevp {
namespace {

constexpr std::uint32_t kFar = ~0U / 2;

// Spreads destinations over the ports that are equally good.
std::uint32_t scatter(std::uint32_t router, std::uint32_t node) {
  return static_cast<std::uint32_t>((router * std::uint64_t{0x10001} + node) * 0x9E3779B97F4A7C15 >>
                                    40);
}

}  // namespace

std::shared_ptr<const Damage> Damage::of(const Topology& topology, std::vector<End> broken) {
  static std::map<std::pair<const Topology*, std::vector<End>>, std::weak_ptr<const Damage>> known;
  for (std::size_t index = broken.size(); index-- > 0;) {
    broken.push_back(topology.far_end(broken[index]).value_or(broken[index]));
  }
  std::sort(broken.begin(), broken.end());
  broken.erase(std::unique(broken.begin(), broken.end()), broken.end());
  if (const auto found = known.find({&topology, broken}); found != known.end()) {
    if (auto damage = found->second.lock()) return damage;
  }
  for (auto entry = known.begin(); entry != known.end();) {
    entry = entry->second.expired() ? known.erase(entry) : std::next(entry);
  }
  auto damage = std::make_shared<const Damage>(topology, broken);
  known[{&topology, std::move(broken)}] = damage;
  return damage;
}

Damage::Damage(const Topology& topology, std::vector<End> ends)
    : topology_(topology), ends_(std::move(ends)) {}

bool Damage::is_broken(End end) const {
  return std::binary_search(ends_.begin(), ends_.end(), end);
}

bool Damage::splits_network() const {
  islands();
  return split_;
}

bool Damage::connects(std::uint32_t router, std::uint32_t other) const {
  return !splits_network() || islands_[router] == islands_[other];
}

std::optional<std::uint32_t> Damage::detour(std::uint32_t router, std::uint32_t node) const {
  auto known = detours_.find(node);
  if (known == detours_.end()) known = detours_.emplace(node, plan(node)).first;
  const Plan& detours = known->second;
  const auto found = std::lower_bound(detours.begin(), detours.end(), End{router, 0});
  if (found == detours.end() || found->router != router) return std::nullopt;
  return found->port;
}

template <class Visit>
void Damage::each_neighbour(std::uint32_t router, const Visit& visit) const {
  const std::uint32_t ports = topology_.ports(router);
  for (std::uint32_t port = 0; port < ports; ++port) {
    const std::optional<End> far = topology_.far_end({router, port});
    if (far && !is_broken(*far)) visit(port, *far);
  }
}

const std::vector<std::uint32_t>& Damage::islands() const {
  if (!islands_.empty()) return islands_;
  islands_.assign(topology_.routers(), kFar);
  for (std::uint32_t lowest = 0; lowest < islands_.size(); ++lowest) {
    if (islands_[lowest] != kFar) continue;
    split_ = lowest != 0;
    islands_[lowest] = lowest;
    for (std::vector<std::uint32_t> open{lowest}; !open.empty();) {
      const std::uint32_t router = open.back();
      open.pop_back();
      each_neighbour(router, [&](std::uint32_t, End far) {
        if (std::exchange(islands_[far.router], lowest) == kFar) open.push_back(far.router);
      });
    }
  }
  return islands_;
}

// The usual routes to a node form a tree. These are the branches behind its broken cables, which
// for most nodes are a few routers or none.
Damage::Distances Damage::find_cut_routes(std::uint32_t node) const {
  Distances cut;
  std::vector<std::uint32_t> open;
  const auto add_if_it_leaves_by = [&](End end) {
    if (end.router == node || topology_.next_port(end.router, node) != end.port) return;
    if (cut.emplace(end.router, kFar).second) open.push_back(end.router);
  };
  for (const End end : ends_) {
    if (connects(end.router, node)) add_if_it_leaves_by(end);
  }
  while (!open.empty()) {
    const std::uint32_t router = open.back();
    open.pop_back();
    each_neighbour(router, [&](std::uint32_t, End far) { add_if_it_leaves_by(far); });
  }
  return cut;
}

std::uint32_t Damage::distance(std::uint32_t router, std::uint32_t node,
                               const Distances& cut) const {
  if (const auto found = cut.find(router); found != cut.end()) return found->second;
  std::uint32_t hops = 0;
  for (; router != node; ++hops) {
    router = topology_.far_end({router, topology_.next_port(router, node)}).value().router;
  }
  return hops;
}

// Dijkstra's algorithm, inward from the routers whose routes are whole.
void Damage::measure(std::uint32_t node, Distances& cut) const {
  using Reached = std::pair<std::uint32_t, std::uint32_t>;  // hops, router
  std::priority_queue<Reached, std::vector<Reached>, std::greater<>> open;
  for (const auto& entry : cut) {
    std::uint32_t least = kFar;
    each_neighbour(entry.first, [&](std::uint32_t, End far) {
      least = std::min(least, distance(far.router, node, cut) + 1);
    });
    if (least < kFar) open.emplace(least, entry.first);
  }
  for (; !open.empty();) {
    const Reached next = open.top();
    open.pop();
    if (cut[next.second] != kFar) continue;
    cut[next.second] = next.first;
    each_neighbour(next.second, [&](std::uint32_t, End far) {
      if (cut.count(far.router) != 0) open.emplace(next.first + 1, far.router);
    });
  }
}

// The usual port wins a tie, since each turn off the usual route may cost a stop in a relay.
Damage::Plan Damage::plan(std::uint32_t node) const {
  Distances cut = find_cut_routes(node);
  measure(node, cut);
  Plan detours;
  std::vector<std::uint32_t> shortest;
  for (const auto& entry : cut) {
    const std::uint32_t router = entry.first;
    shortest.clear();
    each_neighbour(router, [&](std::uint32_t port, End far) {
      if (distance(far.router, node, cut) + 1 == entry.second) shortest.push_back(port);
    });
    const std::uint32_t usual = topology_.next_port(router, node);
    const bool stays = std::find(shortest.begin(), shortest.end(), usual) != shortest.end();
    detours.push_back({router, stays ? usual : shortest[scatter(router, node) % shortest.size()]});
  }
  std::sort(detours.begin(), detours.end());
  return detours;
}

}  // namespace apevp
