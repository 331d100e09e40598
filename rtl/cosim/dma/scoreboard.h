#pragma once

#include "rtl/cosim/dma/rx_scoreboard.h"
#include "rtl/cosim/dma/tx_scoreboard.h"

namespace apevp::cosim::dma {

/// Every check on one instance, from one reset to the next. It throws Mismatch.
class Scoreboard {
 public:
  Scoreboard(Instance& rtl, const Pins& pins) : rtl_(rtl), pins_(pins) {}

  /// Samples the channels. Returns whether anything moves or waits on the RTL's side.
  bool before_edge();
  void after_edge() const;
  void cover_reset() const;

  const AxiChecker& axi() const { return axi_; }
  static std::vector<std::string> bins();

 private:
  Instance& rtl_;
  const Pins& pins_;
  AxiChecker axi_{pins_.axi};
  TxScoreboard tx_{rtl_, pins_, axi_};
  RxScoreboard rx_{rtl_, pins_, axi_};
  /// A bit per channel.
  std::uint32_t stalled_ = 0;
};

}  // namespace apevp::cosim::dma
