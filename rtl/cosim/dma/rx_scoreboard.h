#pragma once

#include "rtl/cosim/adapter.h"
#include "rtl/cosim/dma/axi_checker.h"
#include "rtl/cosim/dma/extent.h"

namespace apevp::cosim::dma {

/// Judges the depacketizer by its pins: every byte that it writes, and every status.
class RxScoreboard {
 public:
  RxScoreboard(Instance& rtl, const Pins& pins, const AxiChecker& axi)
      : rtl_(rtl), pins_(pins), axi_(axi) {}

  /// Call once per cycle, after the AXI checker. Returns whether the RTL has the next move.
  bool check();
  bool mid_packet() const { return !words_.empty(); }
  static std::vector<std::string> bins();

 private:
  struct Command {
    Extent target;
    bool drop;
  };
  struct Stored {
    SharedBody body;
    bool corrupt;
    /// Empty until its command has come, and if it must not be written.
    Extent unwritten{};
    std::uint32_t written = 0;
    std::uint32_t open_bursts = 0;
    bool failed = false;
  };
  /// The numbers of the packets whose bytes a burst holds.
  using BurstOwners = std::vector<std::uint64_t>;

  Stored& packet(std::uint64_t number) { return packets_[number - oldest_]; }
  void take_word();
  void match_command();
  void check_beat(const AxiChecker::WriteBeat& beat);
  /// Returns how many of the bytes the next packet accounts for.
  std::uint32_t check_bytes(std::uint64_t address, const std::uint8_t* bytes, std::uint32_t length);
  void take_response();
  void check_status();
  bool has_work() const;
  std::string describe_stall() const;

  Instance& rtl_;
  const Pins& pins_;
  const AxiChecker& axi_;
  std::vector<Word> words_;
  Fifo<Stored> packets_;
  Fifo<Command> commands_;
  BurstOwners owners_;
  Fifo<BurstOwners> unanswered_;
  /// Packets are numbered from the reset. These are the oldest, the first that may have bytes to
  /// write, and the first with no command.
  std::uint64_t oldest_ = 0;
  std::uint64_t writing_ = 0;
  std::uint64_t unplaced_ = 0;
  Patience patience_;
};

}  // namespace apevp::cosim::dma
