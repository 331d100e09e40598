#include "models/watch/overview.h"

#include <algorithm>
#include <utility>

namespace apevp {

std::vector<HealthEvent> Overview::take(const regs::Diagnostic& report) {
  namespace field = regs::diagnostic;
  const Topic topic{report.get32(field::kRouter), report.get<WatchSubject>(field::kSubject),
                    report.get32(field::kPort)};
  const auto health = report.get<WatchHealth>(field::kHealth);
  if (!is_sound(topic) || health > WatchHealth::kBroken) return {};
  std::uint32_t& serial = serials_[{report.get32(field::kReporter), topic}];
  if (report.get32(field::kSerial) <= serial) return {};
  serial = report.get32(field::kSerial);
  if (std::exchange(health_[topic], health) == health) return {};

  std::vector<HealthEvent> news{{topic, health}};
  if (topic.subject != WatchSubject::kLink || topology_ == nullptr) return news;
  const End end{topic.router, topic.port};
  if (health == WatchHealth::kBroken ? broken_.insert(end).second : broken_.erase(end) != 0) {
    infer(news);
  }
  return news;
}

// RTL of a user's own may have made the packet.
bool Overview::is_sound(const Topic& topic) const {
  if (topic.subject > WatchSubject::kNic) return false;
  if (topology_ == nullptr) return true;
  if (topic.router >= topology_->routers()) return false;
  return topic.subject != WatchSubject::kLink || (topic.port < topology_->ports(topic.router) &&
                                                  topology_->far_end({topic.router, topic.port}));
}

// Only the near end of a cable is asked, since a dead one says nothing.
std::vector<bool> Overview::reachable() const {
  std::vector<bool> reached(topology_->routers());
  reached[router_] = true;
  for (std::vector<std::uint32_t> open{router_}; !open.empty();) {
    const std::uint32_t router = open.back();
    open.pop_back();
    for (End end{router, 0}; end.port < topology_->ports(router); ++end.port) {
      const std::optional<End> far = topology_->far_end(end);
      if (!far || reached[far->router] || broken_.count(end) != 0) continue;
      reached[far->router] = true;
      open.push_back(far->router);
    }
  }
  return reached;
}

// Nobody reports the cable between two dead NICs, so the test is not that all of a node's links are
// broken, but that one is and that no other leads here.
void Overview::infer(std::vector<HealthEvent>& news) {
  const std::vector<bool> reached = reachable();
  const auto conclude = [&](std::uint32_t node, WatchHealth health) {
    news.push_back({{node, WatchSubject::kNic}, health, true});
  };
  for (auto node = cut_off_.begin(); node != cut_off_.end();) {
    if (reached[*node]) conclude(*node, WatchHealth::kNormal);
    node = reached[*node] ? cut_off_.erase(node) : std::next(node);
  }
  // One that has lost all of many others at once has more likely lost its own cables.
  const std::uint32_t nodes = topology_->nodes();
  if (nodes > 2 && std::count(reached.begin(), reached.begin() + nodes, true) == 1) return;
  for (const End end : broken_) {
    const std::uint32_t far = topology_->far_end(end).value().router;
    if (reached[end.router] && far < nodes && !reached[far] && cut_off_.insert(far).second) {
      conclude(far, WatchHealth::kBroken);
    }
  }
}

}  // namespace apevp
