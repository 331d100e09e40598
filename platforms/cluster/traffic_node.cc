#include "platforms/cluster/traffic_node.h"

#include "platforms/cluster/network.h"

namespace apevp {

TrafficNode::TrafficNode(Fabric& fabric, const Platform& platform, const Torus& torus,
                         std::uint32_t node, Observer& observer)
    : torus_(torus),
      node_(node),
      observer_(observer),
      name_(fmt::format("node{}", node)),
      fabric_(fabric),
      endpoint_(
          fabric_, platform.router, platform.nic.rx_buffer, {Component::kNi, name_.c_str()},
          memory_,
          [this](const PacketBody&) {
            ++free_ports_;
            feed();
          },
          [this](const Endpoint::Arrival& arrival) {
            Endpoint::free(arrival);
            observer_.delivered(arrival.packet.body->address, arrival.packet.hops);
          }),
      free_ports_(platform.router.local_ports) {}

void TrafficNode::power_on() {
  endpoint_.set_address(torus_.address(node_));
  endpoint_.open();
  fabric_.router().program(torus_.routes(node_));
  for (std::uint32_t port = 0; port < fabric_.link_ports(); ++port) {
    if (LinkControl* link = fabric_.link(port)) link->set_enabled(true);
  }
}

void TrafficNode::start(const Load& load, std::uint64_t seed) {
  load_ = &load;
  random_ = Random(seed, name_);
  draw_birth(0);
  if (next_birth_ != kNever) feeder_.request(load.start + next_birth_);
}

void TrafficNode::abandon_queue() {
  while (next_birth_ != kNever) {
    random_.next();  // its destination, so that the births are those of a run that drains
    draw_birth(next_birth_ + load_->word_time);
  }
}

void TrafficNode::count(Counters& counters) const {
  endpoint_.count(counters);
  fabric_.count(counters);
}

void TrafficNode::draw_birth(Time earliest) {
  const Wide birth = earliest + Wide{random_.geometric(load_->chance)} * load_->word_time;
  next_birth_ = birth < load_->length ? static_cast<Time>(birth) : kNever;
  next_birth_ == kNever ? observer_.source_ended() : observer_.made(next_birth_);
}

void TrafficNode::feed() {
  while (free_ports_ > 0 && next_birth_ != kNever) {
    const Time due = load_->start + next_birth_;
    if (due > scheduler_.now()) return feeder_.request(due);
    auto body = make_body(load_->packet);
    body->destination = torus_.address(static_cast<std::uint32_t>(random_.below(torus_.nodes())));
    body->address = next_birth_;
    --free_ports_;
    observer_.sent();
    endpoint_.send(std::move(body));
    draw_birth(next_birth_ + load_->word_time);
  }
}

}  // namespace apevp
