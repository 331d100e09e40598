#include "rtl/cosim/dma/axi_bridge.h"

namespace apevp::cosim::dma {
namespace {

// Lanes that a read did not ask for are not zero, so that they cannot pass for padding.
constexpr Word kUnreadLanes{{~std::uint64_t{0}, ~std::uint64_t{0}}};

}  // namespace

void AxiBridge::drive(Time now) {
  pacing_.accept(kAr, reads_.size() < pacing_.most_open);
  pacing_.accept(kAw, writes_.size() < pacing_.most_open);
  pacing_.accept(kW, writes_.size() < pacing_.most_open);
  if (pacing_.offer(kR, answered(reads_) < now)) {
    const Burst& burst = *reads_.front();
    port_.rdata.put(0, burst.beats[read_beat_]);
    port_.rresp.set(burst.response);
    port_.rlast.set(read_beat_ + 1 == burst.beats.size());
  }
  if (pacing_.offer(kB, answered(writes_) < now)) port_.bresp.set(writes_.front()->response);
}

void AxiBridge::collect() {
  if (port_.r.taken() && ++read_beat_ == reads_.front()->beats.size()) {
    reads_.pop();
    read_beat_ = 0;
  }
  if (port_.b.taken()) writes_.pop();
  if (port_.ar.taken()) start_read(decoded_.read());
  for (const AxiChecker::WriteBeat& beat : decoded_.written()) {
    gather(beat);
    if (beat.last) start_write();
  }
}

void AxiBridge::start_read(const AxiChecker::Read& read) {
  reads_.push(std::make_unique<Burst>());
  Burst& burst = *reads_.back();
  const std::uint32_t lane = read.bytes.bus_address % kWordBytes;
  burst.beats.assign(payload_words(lane + read.bytes.length), kUnreadLanes);
  burst.open_transfers = 1;
  memory_.read(read.bytes, read.peer, bytes_of(burst.beats) + lane, when_done(burst));
}

void AxiBridge::gather(const AxiChecker::WriteBeat& beat) {
  if (gathering_.beats.empty()) gathering_.base = beat.address;
  gathering_.beats.push_back(beat.data);
  std::vector<BusSegment>& runs = gathering_.runs;
  beat.for_each_run([&runs](std::uint64_t address, const std::uint8_t*, std::uint32_t length) {
    if (runs.empty() || runs.back().bus_address + runs.back().length != address) {
      runs.push_back({address, 0});
    }
    runs.back().length += length;
  });
}

// A hole in the strobes ends a transfer: not every bus has byte enables.
void AxiBridge::start_write() {
  writes_.push(std::make_unique<Burst>(std::exchange(gathering_, {})));
  Burst& burst = *writes_.back();
  burst.open_transfers = burst.runs.size() + 1;
  for (const BusSegment& run : burst.runs) {
    memory_.write(run, bytes_of(burst.beats) + (run.bus_address - burst.base), when_done(burst));
  }
  finish_transfer(burst, true);
}

DmaDone AxiBridge::when_done(Burst& burst) {
  return [this, &burst](bool ok) { finish_transfer(burst, ok); };
}

void AxiBridge::finish_transfer(Burst& burst, bool ok) {
  // A bus does not say why a transfer failed, so the manager gets both kinds of error in turn.
  if (!ok) burst.response = ++failures_ % 2 == 0 ? AxiPort::kSlaveError : AxiPort::kDecodeError;
  if (--burst.open_transfers != 0) return;
  burst.answered = Scheduler::instance().now();
  on_answer_();
}

}  // namespace apevp::cosim::dma
