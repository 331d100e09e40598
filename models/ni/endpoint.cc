#include "models/ni/endpoint.h"

#include "models/packet/packet_codec.h"

namespace apevp {
namespace {

using Turn = PairSequence::Turn;

std::uint64_t bytes_in(const Packet& packet) { return std::uint64_t{packet.words()} * kWordBytes; }

}  // namespace

Endpoint::Endpoint(Fabric& fabric, const RouterParams& params, std::uint32_t receive_buffer,
                   Logger log, Gauge& memory, const LocalPort::Injected& injected,
                   Delivered delivered)
    : log_(log), memory_(memory), delivered_(std::move(delivered)) {
  for (std::uint32_t index = 0; index < params.local_ports; ++index) {
    ports_.push_back(
        std::make_unique<LocalPort>(params, receive_buffer, injected, [this, index](Packet packet) {
          ejected({std::move(packet), ports_[index].get()});
        }));
    ports_.back()->connect(fabric.attach_local(index, ports_.back()->inlet()));
  }
}

void Endpoint::open() {
  for (const auto& port : ports_) port->open();
}

void Endpoint::send(OpenBody body) {
  set_origin(*body, address_, pairs_[body->destination].take_number());
  ++sent_;
  // One port per destination keeps each pair in order.
  LocalPort& port = *ports_[body->destination % ports_.size()];
  port.inject(std::move(body));
}

void Endpoint::free(const Arrival& arrival) {
  if (arrival.port != nullptr) arrival.port->free(arrival.packet.words());
}

void Endpoint::count(Counters& counters) const {
  counters.add("packets_sent", sent_);
  counters.add("packets_delivered", delivered_count_);
  counters.add("packets_discarded", discarded_);
}

void Endpoint::survey(Survey& survey) {
  for (std::uint32_t index = 0; index < ports_.size(); ++index)
    ports_[index]->survey(survey, index);
}

bool Endpoint::intact(const Packet& packet) {
  if (packet.poisoned) return false;
  const PacketBody& body = *packet.body;
  if (!end_to_end_crc_holds(body)) {
    log_.warn("a packet from address {:#x} fails its end-to-end CRC", body.source);
    return false;
  }
  if (body.destination != address_) {
    log_.warn("a packet from address {:#x} is for {:#x}, but core.identity is {:#x}", body.source,
              body.destination, address_);
    return false;
  }
  return true;
}

void Endpoint::ejected(Arrival arrival) {
  if (!intact(arrival.packet)) {
    ++discarded_;
    return free(arrival);
  }
  const std::uint32_t source = arrival.packet.body->source;
  const std::uint32_t sequence = arrival.packet.body->sequence;
  PairSequence& pair = pairs_[source];
  if (const Turn turn = pair.turn_of(sequence); turn != Turn::kNow) {
    // An early packet must leave the port, or it could block the one that it waits for.
    if (turn == Turn::kEarly && early_.try_emplace({source, sequence}, arrival.packet).second) {
      memory_.add(bytes_in(arrival.packet));
    } else {
      ++discarded_;
    }
    return free(arrival);
  }
  deliver(pair, std::move(arrival));
  while (!early_.empty()) {
    // Whoever took the last packet may have sent one, which can move the table.
    PairSequence& again = pairs_[source];
    auto next = early_.extract({source, again.next_expected});
    if (next.empty()) break;
    memory_.remove(bytes_in(next.mapped()));
    deliver(again, {std::move(next.mapped()), nullptr});
  }
}

void Endpoint::deliver(PairSequence& pair, Arrival arrival) {
  pair.expect_next();
  ++delivered_count_;
  delivered_(std::move(arrival));
}

}  // namespace apevp
