#pragma once

#include "models/base/scheduler.h"
#include "rtl/cosim/dma/axi_checker.h"
#include "rtl/cosim/dma/pacing.h"

namespace apevp::cosim::dma {

/// An AXI4 subordinate in front of any bus. It stores and forwards whole bursts, touches exactly
/// the bytes that a burst names, and answers in order.
class AxiBridge {
 public:
  /// `on_answer` runs when memory has finished a burst, which the next edge may then show.
  AxiBridge(const AxiPort& port, const AxiChecker& decoded, Pacing& pacing, BurstPort& memory,
            Callback on_answer)
      : port_(port), decoded_(decoded), pacing_(pacing), memory_(memory), on_answer_(on_answer) {}

  void drive(Time now);
  /// Acts on the handshakes that the edge is about to make.
  void collect();
  /// Whether an answer is at hand and not yet on the pins.
  bool has_news() const {
    return (!port_.r.stalled() && answered(reads_) != kNever) ||
           (!port_.b.stalled() && answered(writes_) != kNever);
  }

 private:
  struct Burst {
    std::vector<Word> beats;
    /// Of a write: its runs of strobed bytes, and the address of lane 0 of its first beat.
    std::vector<BusSegment> runs;
    std::uint64_t base = 0;
    std::size_t open_transfers = 0;
    Time answered = kNever;
    AxiPort::Response response = AxiPort::kOkay;
  };
  using Bursts = Fifo<std::unique_ptr<Burst>>;

  static Time answered(const Bursts& bursts) {
    return bursts.empty() ? kNever : bursts.front()->answered;
  }
  void start_read(const AxiChecker::Read& read);
  void gather(const AxiChecker::WriteBeat& beat);
  void start_write();
  DmaDone when_done(Burst& burst);
  void finish_transfer(Burst& burst, bool ok);

  const AxiPort& port_;
  const AxiChecker& decoded_;
  Pacing& pacing_;
  BurstPort& memory_;
  Callback on_answer_;
  Bursts reads_, writes_;
  std::size_t read_beat_ = 0;
  Burst gathering_;
  std::uint32_t failures_ = 0;
};

}  // namespace apevp::cosim::dma
