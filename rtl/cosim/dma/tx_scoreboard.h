#pragma once

#include "rtl/cosim/adapter.h"
#include "rtl/cosim/dma/axi_checker.h"
#include "rtl/cosim/dma/extent.h"

namespace apevp::cosim::dma {

/// Judges the packetizer by its pins: what it reads for each job, and the packet that it makes.
class TxScoreboard {
 public:
  TxScoreboard(Instance& rtl, const Pins& pins, const AxiChecker& axi)
      : rtl_(rtl), pins_(pins), axi_(axi) {}

  /// Call once per cycle, after the AXI checker. Returns whether the RTL has the next move.
  bool check();
  bool mid_packet() const { return word_index_ != 0; }
  static std::vector<std::string> bins();

 private:
  struct Job {
    Word header;
    Word extension;
    Extent unread;
    bool peer;
    Payload payload;
    std::uint32_t received = 0;
    bool failed = false;

    std::uint32_t length() const { return header.get32(regs::header::kLength); }
  };
  struct OpenRead {
    std::uint64_t job;
    BusSegment missing;
  };

  void take_job();
  void check_read();
  void take_beat();
  void check_word();
  Word expected_word(const Job& job, const Word& found) const;
  std::string describe_stall() const;

  Instance& rtl_;
  const Pins& pins_;
  const AxiChecker& axi_;
  Fifo<Job> jobs_;
  Fifo<OpenRead> reads_;
  /// Jobs are numbered from the reset. These are the oldest, and the first with bytes to request.
  std::uint64_t oldest_ = 0;
  std::uint64_t reading_ = 0;
  std::uint32_t word_index_ = 0;
  std::uint32_t crc_ = 0;
  /// The cycles in a row in which a word has left.
  std::uint32_t streak_ = 0;
  Patience patience_;
};

}  // namespace apevp::cosim::dma
