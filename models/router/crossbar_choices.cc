// The part of the crossbar that only adaptive routes and several virtual lanes need.
#include <tuple>

#include "models/router/crossbar.h"

namespace apevp {

void Crossbar::prepare_choices() {
  if (choices_) return;
  choices_ = std::make_unique<Choices>();
  const std::size_t slots = std::size_t{port_count_} * channels_;
  choices_->routes.resize(slots);
  choices_->capacity.resize(slots);
  for (std::size_t index = 0; index < slots; ++index)
    choices_->capacity[index] = lanes_[index].room;
  choices_->next_input.resize(slots);
  if (lane_channels_ != channels_) choices_->shares.resize(port_count_);
}

void Crossbar::list_choices(Route from, Route seen_as) {
  std::vector<Alternative>& routes = choices_->routes[slot(from)];
  const Route usual = lanes_[slot(from)].route;
  routes.assign(1, {usual});
  const PacketBody& body = *fronts_[slot(from)].packet.body;
  if (usual.port >= link_ports_ || body.type == PacketType::kNews) return;
  routing_->alternatives(body.destination, seen_as, routes);
  // Software may have asked for adaptive routes on links that lack the channel.
  routes.erase(std::remove_if(routes.begin() + 1, routes.end(),
                              [this](const Alternative& other) {
                                return other.route.port >= link_ports_ ||
                                       other.route.channel >= lane_channels_;
                              }),
               routes.end());
  for (auto other = routes.begin() + 1; other != routes.end(); ++other) {
    other->route.channel += lane_at(from) * lane_channels_;
    ++ports_[other->route.port].wanted;
  }
}

// Returns the usual route's port, whose claim is the caller's to give up.
std::uint16_t Crossbar::drop_choices(Route from) {
  const std::vector<Alternative>& routes = choices_->routes[slot(from)];
  for (auto other = routes.begin() + 1; other != routes.end(); ++other) {
    --ports_[other->route.port].wanted;
  }
  return routes.front().route.port;
}

// The words that a packet would have ahead of it in its lane, and its own.
std::uint64_t Crossbar::backlog(Route to, std::uint32_t words) const {
  std::uint64_t total = ports_[to.port].holder.port != kNobody ? 2 * words : words;
  const std::size_t first = slot(to) - to.channel % lane_channels_;
  for (std::size_t index = first; index < first + lane_channels_; ++index) {
    total += choices_->capacity[index] - lanes_[index].room;
  }
  return total;
}

// Only a route with room is chosen, so a packet never gives up its escape for one that is blocked.
Route Crossbar::choose_route(Route from) const {
  const std::vector<Alternative>& routes = choices_->routes[slot(from)];
  const Route usual = routes.front().route;
  if (routes.size() == 1) return usual;
  const std::uint32_t words = fronts_[slot(from)].packet.words();
  Route best = usual;
  std::tuple least{~std::uint64_t{0}, true, ~0U};
  for (const auto& [route, stretch] : routes) {
    const std::uint32_t room = lanes_[slot(route)].room;
    if (room < words) continue;
    const std::tuple cost{backlog(route, words) * stretch, route.port != usual.port, ~room};
    if (cost >= least) continue;
    least = cost;
    best = route;
  }
  return best;
}

std::uint64_t Crossbar::lead_of(Route from) const {
  if (choices_->shares.empty()) return 0;
  return choices_->shares[lanes_[slot(from)].route.port].lead(lane_at(from));
}

// The input bids with the lane that is furthest behind its share, and then with its oldest packet.
Time Crossbar::bid_by_choice(std::uint16_t index, PortSet& contested) {
  const Time now = Scheduler::instance().now();
  Time again = kNever;
  std::optional<Route> best;
  const auto claim = [this](Route from) {
    return std::pair(lead_of(from), fronts_[slot(from)].head_arrived);
  };
  for (std::uint32_t bits = ports_[index].waiting_channels; bits != 0; bits &= bits - 1) {
    const Route from{index, static_cast<std::uint8_t>(__builtin_ctz(bits))};
    lanes_[slot(from)].route = choose_route(from);
    if (can_go(from, now, again) && (!best || claim(from) < claim(*best))) best = from;
  }
  if (!best) return again;
  const std::uint16_t to = lanes_[slot(*best)].route.port;
  Route& standing = ports_[to].best_bid;
  const auto rank = [&](Route from) {
    const std::uint8_t lane = lane_at(from);
    return std::tuple(lead_of(from), lane, from.port < choices_->next_input[slot({to, lane})]);
  };
  if (standing.port == kNobody) {
    standing = *best;
    contested.add(to);
    return again;
  }
  if (rank(*best) < rank(standing)) standing = *best;
  return now + clock_.period;  // the loser may have another route or channel to bid with
}

void Crossbar::note_grant(Route from) {
  const std::uint16_t to = lanes_[slot(from)].route.port;
  const std::uint8_t lane = lane_at(from);
  choices_->next_input[slot({to, lane})] = ports_[to].next_input;
  // Another packet may have stalled here, which this one did not have for its usual route.
  const Time now = Scheduler::instance().now();
  ports_[to].stalled.stop(now);
  total_stalls_[to].stop(now);
  if (choices_->shares.empty()) return;
  choices_->shares[to].charge(lane, fronts_[slot(from)].packet.words(), lane_weights_);
}

}  // namespace apevp
