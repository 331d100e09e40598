#include "models/ni/reach.h"

namespace apevp {

Reach::Reach(Fabric& fabric, Time patience, std::function<void()> changed)
    : fabric_(fabric), patience_(patience), changed_(std::move(changed)) {
  if (Relay* relay = fabric.relay()) relay->on_change = [this] { damage_changed(); };
}

bool Reach::is_lost(std::uint32_t address) const {
  return is_cut_off(address) && has_lost(fabric_.topology()->node_at(address).value());
}

bool Reach::any_is_lost() const {
  for (std::uint32_t node = 0; !views_.empty() && node < fabric_.topology()->nodes(); ++node) {
    if (has_lost(node)) return true;
  }
  return false;
}

bool Reach::is_cut_off(std::uint32_t address) const {
  if (views_.empty()) return false;
  const std::optional<std::uint32_t> node = fabric_.topology()->node_at(address);
  return node && !views_.back().damage->connects(fabric_.index(), *node);
}

bool Reach::has_lost(std::uint32_t node) const {
  return views_.front().since + patience_ <= Scheduler::instance().now() &&
         std::none_of(views_.begin(), views_.end(), [&](const View& view) {
           return view.damage->connects(fabric_.index(), node);
         });
}

void Reach::damage_changed() {
  const std::shared_ptr<const Damage>& damage = fabric_.relay()->damage();
  if (!damage || !damage->splits_network()) {
    views_.clear();
    return timer_.stop();
  }
  views_.push({Scheduler::instance().now(), damage});
  if (!timer_.running()) timer_.start(views_.back().since + patience_);
}

void Reach::patience_ended() {
  const Time now = Scheduler::instance().now();
  while (views_.size() > 1 && views_[1].since + patience_ <= now) views_.pop();
  if (views_.size() > 1) timer_.start(views_[1].since + patience_);
  changed_();
}

}  // namespace apevp
