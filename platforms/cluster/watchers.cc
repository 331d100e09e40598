#include "platforms/cluster/watchers.h"

#include "models/link/link_spec.h"
#include "models/watch/watch_block.h"
#include "platforms/cluster/gather.h"

namespace apevp {
namespace {

// A link that needs more than these to train is too noisy to be of use.
constexpr Time kTrainingAttempts = 8;

/// What all routers have learned.
class Hearsay {
 public:
  using Role = Learned::Role;

  explicit Hearsay(const std::vector<Learned>& all) {
    for (const Learned& each : all) times_[{each.topic, each.role, each.health}].insert(each.time);
  }

  /// Each time from `since` on at which somebody in that role learned it.
  std::vector<Time> times(Topic topic, Role role, WatchHealth health, Time since) const {
    const auto entry = times_.find({topic, role, health});
    if (entry == times_.end()) return {};
    return {entry->second.lower_bound(since), entry->second.end()};
  }
  Time first(Topic topic, Role role, WatchHealth health, Time since) const {
    const std::vector<Time> all = times(topic, role, health, since);
    return all.empty() ? kNever : all.front();
  }

 private:
  std::map<std::tuple<Topic, Role, WatchHealth>, std::set<Time>> times_;
};

Topic link_topic(End end) { return {end.router, WatchSubject::kLink, end.port}; }

// `until` is the cable's next fault. One that has changed nothing by then is never known.
Awareness of_link(const Fault& fault, Time until, const Topology& topology, const Hearsay& heard) {
  const WatchHealth health =
      fault.kind == FaultKind::kLinkUp ? WatchHealth::kNormal : WatchHealth::kBroken;
  const End near{fault.node, fault.port};
  Awareness awareness{fault};
  for (const End end : {near, topology.far_end(near).value()}) {
    const Time found = heard.first(link_topic(end), Hearsay::Role::kOwner, health, fault.at);
    if (found >= until) continue;
    (end == near ? awareness.node : awareness.first_neighbour) = found;
    awareness.supervisor =
        std::min(awareness.supervisor,
                 heard.first(link_topic(end), Hearsay::Role::kSupervisor, health, found));
  }
  awareness.last_neighbour = awareness.first_neighbour;
  return awareness;
}

// A neighbour hears of a hung host. Of a dead NIC, or of a host that never brought its links up,
// it knows only that their link is silent.
Awareness of_node(const Fault& fault, const Topology& topology, const Hearsay& heard) {
  using Role = Hearsay::Role;
  constexpr WatchHealth kBroken = WatchHealth::kBroken;
  Topic topic{fault.node,
              fault.kind == FaultKind::kHostHang ? WatchSubject::kHost : WatchSubject::kNic};
  Awareness awareness{fault, heard.first(topic, Role::kOwner, kBroken, fault.at)};
  std::vector<Time> times = heard.times(topic, Role::kNeighbour, kBroken, fault.at);
  if (fault.kind == FaultKind::kNicDead || awareness.node == kNever) {
    topic.subject = WatchSubject::kNic;
    for (End end{fault.node, 0}; end.port < topology.ports(end.router); ++end.port) {
      const std::optional<End> far = topology.far_end(end);
      const Time time =
          far ? heard.first(link_topic(*far), Role::kOwner, kBroken, fault.at) : kNever;
      if (time != kNever) times.push_back(time);
    }
  }
  awareness.supervisor = heard.first(topic, Role::kSupervisor, kBroken, fault.at);
  if (times.empty()) return awareness;
  awareness.first_neighbour = *std::min_element(times.begin(), times.end());
  awareness.last_neighbour = *std::max_element(times.begin(), times.end());
  return awareness;
}

}  // namespace

Watcher::Settings watchdog_settings(const Platform& platform) {
  Watcher::Settings settings{platform.watchdog.period, platform.watchdog.threshold, {}};
  for (const std::uint32_t node : platform.watchdog.supervisors.nodes) {
    settings.supervisors.push_back(topology_of(platform).address(node));
  }
  return settings;
}

Watchers::Watchers(const Network& network, Boards boards)
    : network_(network), boards_(std::move(boards)) {
  for (std::uint32_t node = network.partition().begin(); node < network.partition().end(); ++node) {
    watchers_[node] = &boards_(node).nic().watch().watcher();
  }
  for (const std::uint32_t router : network.switches()) {
    watchers_[router] =
        &switches_
             .emplace_back(module_name(network.topology(), router), *network.fabric(router),
                           switch_params(network.platform(), router, 0).detours)
             .watcher;
  }
  if (switches_.empty()) return;
  Scheduler::instance().at(0, [this] {
    for (SwitchWatcher& each : switches_)
      each.watcher.start(watchdog_settings(network_.platform()));
  });
}

void Watchers::strike(const Fault& fault) {
  struck_.push_back(fault);
  if (fault.kind == FaultKind::kHostHang) hang_host(fault.node);
  if (fault.kind == FaultKind::kNicDead) kill_nic(fault.node);
}

// One that hangs before its driver has enabled the links leaves them silent, as a dead NIC does.
void Watchers::hang_host(std::uint32_t node) {
  if (network_.partition().has(node)) {
    boards_(node).host().hang();
    boards_(node).nic().watch().host_hangs();
  }
  for (const End end : ends_facing(node)) {
    const LinkSpec link(switch_params(network_.platform(), end.router, 0).link_at(end.port));
    watchers_.at(end.router)
        ->doubt_training(end.port, link.params.training_time + kTrainingAttempts * link.timeout,
                         [phy = network_.phy_at(end)] { phy->set_plugged(false); });
  }
}

// The heartbeats that each neighbour will miss were never simulated, so it is told that they stop.
// Once it has noticed, it takes its end down as if the cable were out.
void Watchers::kill_nic(std::uint32_t node) {
  if (network_.partition().has(node)) {
    Board& board = boards_(node);
    board.nic().watch().on_host_alarm = [&board, vector = network_.platform().nic.processes] {
      board.host().interrupt(vector);
    };
    board.nic().die();
  }
  for (const End end : ends_facing(node)) {
    watchers_.at(end.router)->fall_silent(end.port, [phy = network_.phy_at(end)] {
      phy->set_plugged(false);
    });
  }
}

std::vector<End> Watchers::ends_facing(std::uint32_t node) const {
  std::vector<End> ends;
  for (End end{node, 0}; end.port < network_.topology().ports(node); ++end.port) {
    const std::optional<End> far = network_.topology().far_end(end);
    if (far && network_.phy_at(*far) != nullptr) ends.push_back(*far);
  }
  return ends;
}

void Watchers::count(Counters& counters) const {
  for (const SwitchWatcher& each : switches_) {
    each.watcher.count(counters);
  }
}

std::vector<Awareness> Watchers::conclude() const {
  if (struck_.empty()) return {};
  std::vector<Learned> mine;
  for (const auto& [router, watcher] : watchers_) {
    mine.insert(mine.end(), watcher->history().begin(), watcher->history().end());
  }
  const Hearsay heard(gather_lists(std::move(mine)));
  const Topology& topology = network_.topology();
  std::vector<Awareness> all(struck_.size());
  std::map<End, Time> next_faults;
  for (std::size_t index = struck_.size(); index-- > 0;) {
    const Fault& fault = struck_[index];
    if (!fault.is_of_link()) {
      all[index] = of_node(fault, topology, heard);
      continue;
    }
    const End end{fault.node, fault.port};
    Time& next =
        next_faults.try_emplace(std::min(end, topology.far_end(end).value()), kNever).first->second;
    all[index] = of_link(fault, std::exchange(next, fault.at), topology, heard);
  }
  return all;
}

}  // namespace apevp
