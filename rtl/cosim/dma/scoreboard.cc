#include "rtl/cosim/dma/scoreboard.h"

namespace apevp::cosim::dma {
namespace {

constexpr std::array<const char*, kChannels> kStallBins{
    "stall_job",   "stall_ar", "stall_r", "stall_tx", "stall_rx",
    "stall_place", "stall_aw", "stall_w", "stall_b",  "stall_status"};
constexpr std::uint32_t kFromRtl = 1U << kAr | 1U << kTx | 1U << kAw | 1U << kW | 1U << kStatus;

}  // namespace

std::vector<std::string> Scoreboard::bins() {
  std::vector<std::string> names{"reset_mid_tx", "reset_mid_rx", "reset_mid_write"};
  names.insert(names.end(), kStallBins.begin(), kStallBins.end());
  for (const auto& more : {Extent::bins(), TxScoreboard::bins(), RxScoreboard::bins()}) {
    names.insert(names.end(), more.begin(), more.end());
  }
  return names;
}

bool Scoreboard::before_edge() {
  std::uint32_t taken = 0;
  std::uint32_t stalled = 0;
  for (unsigned id = 0; id < kChannels; ++id) {
    Channel& channel = *pins_.channels[id];
    channel.sample();
    taken |= std::uint32_t{channel.taken()} << id;
    stalled |= std::uint32_t{channel.stalled()} << id;
  }
  for (std::uint32_t begun = stalled & ~stalled_; begun != 0; begun &= begun - 1) {
    rtl_.cover(kStallBins[__builtin_ctz(begun)]);
  }
  stalled_ = stalled;
  axi_.check();
  const bool tx_owed = tx_.check();
  const bool rx_owed = rx_.check();
  return taken != 0 || (stalled & kFromRtl) != 0 || tx_owed || rx_owed;
}

// The clock may stop on the word of `idle_o`, so a wrong one would lose cycles silently.
void Scoreboard::after_edge() const {
  if (!rtl_.was_idle()) return;
  for (const Channel* channel : pins_.channels) {
    if (channel->taken()) mismatch("idle_o is high in a handshake of {}", channel->output_name());
    if (channel->changed_since_sample()) {
      mismatch("idle_o was high, but the edge changed {}", channel->output_name());
    }
  }
}

void Scoreboard::cover_reset() const {
  rtl_.cover("reset_mid_tx", tx_.mid_packet());
  rtl_.cover("reset_mid_rx", rx_.mid_packet());
  rtl_.cover("reset_mid_write", axi_.write_unfinished());
}

}  // namespace apevp::cosim::dma
