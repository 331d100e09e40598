#include "platforms/traffic/traffic_node.h"

namespace apevp {

TrafficNode::TrafficNode(Fabric& fabric, const Platform& platform, const Topology& topology,
                         std::uint32_t node, Flow& flow)
    : flow_(flow),
      topology_(topology),
      cursor_{node},
      free_ports_(platform.router.local_ports),
      name_(fmt::format("node{}", node)),
      fabric_(fabric),
      endpoint_(
          fabric, platform.router, platform.nic.rx_buffer, {Component::kNi, name_.c_str()}, memory_,
          [this](const PacketBody&, std::uint32_t /*lane*/) {
            ++free_ports_;
            feed();
          },
          [this](const Endpoint::Arrival& arrival) { receive(arrival); }) {}

void TrafficNode::power_on() {
  endpoint_.set_address(topology_.address(id()));
  endpoint_.open();
  fabric_.power_on();
}

void TrafficNode::start(std::uint64_t seed) {
  cursor_ = flow_.workload->start(id(), seed);
  if (cursor_.birth == kNever) return;
  ++flow_.outstanding;
  feeder_.request(flow_.start + cursor_.birth);
}

void TrafficNode::tally_queue(Tally& tally) const {
  for (Cursor ahead = cursor_; ahead.birth != kNever;) tally.made(flow_.workload->take(ahead));
}

void TrafficNode::drop_queue() {
  if (std::exchange(cursor_.birth, kNever) != kNever) --flow_.outstanding;
}

void TrafficNode::count(Counters& counters) const {
  endpoint_.count(counters);
  fabric_.count(counters);
}

void TrafficNode::survey(Survey& survey) {
  endpoint_.survey(survey);
  fabric_.survey(survey);
}

void TrafficNode::feed() {
  while (free_ports_ > 0 && cursor_.birth != kNever) {
    const Time due = flow_.start + cursor_.birth;
    if (due > Scheduler::instance().now()) return feeder_.request(due);
    send(flow_.workload->take(cursor_));
    if (cursor_.birth == kNever) --flow_.outstanding;
  }
}

// The fields that would name a buffer carry what the far end needs for its tally.
void TrafficNode::send(const Emission& packet) {
  OpenBody body = make_body();
  body->destination = topology_.address(packet.destination);
  body->length = packet.bytes;
  body->address = packet.birth;
  body->target_process = packet.ends_message ? 0 : 1;
  if (packet.bytes != 0) {
    std::shared_ptr<const Payload>& zeros = flow_.payloads[payload_words(packet.bytes)];
    if (!zeros) zeros = std::make_shared<Payload>(payload_words(packet.bytes));
    body->payload = zeros;
  }
  --free_ports_;
  ++flow_.outstanding;
  flow_.tally.made(packet);
  flow_.tally.sent(Scheduler::instance().now() - flow_.start);
  endpoint_.send(std::move(body));
}

void TrafficNode::receive(const Endpoint::Arrival& arrival) {
  Endpoint::free(arrival);
  const PacketBody& body = *arrival.packet.body;
  --flow_.outstanding;
  flow_.tally.delivered({body.address, id(), body.length, body.target_process == 0},
                        arrival.packet.hops, Scheduler::instance().now() - flow_.start);
}

}  // namespace apevp
