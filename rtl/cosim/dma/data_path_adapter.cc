#include "rtl/cosim/dma/data_path_adapter.h"

#include "models/packet/packet_codec.h"

namespace apevp::cosim::dma {
namespace {

constexpr std::uint32_t kLargestBuffer = 16 * kMebibyte;
// Odd, so that every number comes in turn, and large, so that every bit soon moves.
constexpr std::uint32_t kLinkSequenceStep = 0x9E3;

void drive_segments(const SegmentPins& pins, const BusSegments& segments) {
  if (segments.empty()) return;
  pins.first_address.set(segments[0].bus_address);
  pins.first_length.set(segments[0].length);
  if (segments.size() > 1) pins.second_address.set(segments[1].bus_address);
}

template <class Item>
bool is_due(const Fifo<Item>& items, Time now) {
  return !items.empty() && items.front().given < now;
}

}  // namespace

Design design_for(const DataPathParams& params) {
  if (params.buffer_words > kLargestBuffer / kWordBytes) {
    throw Refusal(
        fmt::format("rtl.dma: nic.rx_buffer times router.local_ports needs a RAM of {} MiB, but "
                    "the RTL is built with at most {} MiB",
                    params.buffer_words / (kMebibyte / kWordBytes), kLargestBuffer / kMebibyte));
  }
  return {"dma",
          {{"Packets", params.packets, "nic.dma_packets"},
           {"BufferWords", params.buffer_words, "nic.rx_buffer and router.local_ports"}}};
}

DataPathAdapter::DataPathAdapter(Instance& rtl, Clock clock, BurstPort& memory, std::uint64_t seed)
    : Adapter(rtl, clock, Phase::kArrival),
      pins_(rtl),
      pacing_(pins_, seed),
      bridge_(pins_.axi, scoreboard_.axi(), pacing_, memory,
              Callback::to<&DataPathAdapter::wake_next_edge>(this)) {}

void DataPathAdapter::packetize(OpenBody body, const BusSegments& source, bool peer,
                                Packetized done) {
  const Word extension = body->extension;
  const Word header = encode_header({std::move(body)}).set(regs::header::kEcc, 0);
  jobs_.push({now(), header, extension, source, peer});
  packetized_.push(std::move(done));
  wake_next_edge();
}

// A packet keeps no link fields, but the RTL must ignore them, so it is given some.
void DataPathAdapter::receive(const Packet& packet) {
  arrivals_.push({now(), encode_packet(packet, link_sequence_ += kLinkSequenceStep)});
  wake_next_edge();
}

void DataPathAdapter::place(const BusSegments& target, Placed done) {
  commands_.push({now(), target});
  placed_.push(std::move(done));
  wake_next_edge();
}

bool DataPathAdapter::cycle() {
  drive();
  rtl_.settle();
  const bool active = scoreboard_.before_edge();
  collect();
  clock_edge();
  scoreboard_.after_edge();
  return active || has_news();
}

bool DataPathAdapter::has_news() const {
  return (!jobs_.empty() && !pins_.job.stalled()) || (!arrivals_.empty() && !pins_.rx.stalled()) ||
         (!commands_.empty() && !pins_.place.stalled()) || bridge_.has_news();
}

void DataPathAdapter::drive() {
  const Time time = now();
  if (pacing_.offer(kJob, is_due(jobs_, time))) {
    const Job& job = jobs_.front();
    pins_.job_header.put(0, job.header);
    pins_.job_extension.put(0, job.extension);
    drive_segments(pins_.job_source, job.source);
    pins_.job_peer.set(job.peer);
  }
  if (pacing_.offer(kRx, is_due(arrivals_, time))) {
    pins_.rx_word.put(0, arrivals_.front().words[arrival_word_]);
  }
  if (pacing_.offer(kPlace, is_due(commands_, time))) {
    pins_.place_drop.set(commands_.front().target.empty());
    drive_segments(pins_.place_target, commands_.front().target);
  }
  pacing_.accept(kTx);
  pacing_.accept(kStatus);
  bridge_.drive(time);
}

void DataPathAdapter::collect() {
  if (pins_.job.taken()) jobs_.pop();
  if (pins_.place.taken()) commands_.pop();
  if (pins_.rx.taken() && ++arrival_word_ == arrivals_.front().words.size()) {
    arrivals_.pop();
    arrival_word_ = 0;
  }
  bridge_.collect();
  if (pins_.tx.taken() && assembler_.take(pins_.tx_word.word())) finish_packet();
  if (!pins_.status.taken()) return;
  placed_.pop()(pins_.status_corrupt.test()     ? Verdict::kCorrupt
                : pins_.status_bus_error.test() ? Verdict::kBusError
                                                : Verdict::kOk);
}

void DataPathAdapter::finish_packet() {
  const Packet& packet = assembler_.packet();
  packetized_.pop()(make_body(*packet.body), !packet.poisoned);
}

}  // namespace apevp::cosim::dma
