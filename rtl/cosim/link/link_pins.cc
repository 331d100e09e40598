#include "rtl/cosim/link/link_pins.h"

namespace apevp::cosim {
namespace {

constexpr std::uint64_t kLargestMemory = std::uint64_t{4} * kMebibyte;
constexpr unsigned kCyclesBits = 32;

std::uint32_t memory_words(std::uint64_t bytes, const char* key) {
  if (bytes <= kLargestMemory) return static_cast<std::uint32_t>(bytes / kWordBytes);
  throw Refusal(fmt::format("{} is {} bytes, but with rtl.link it can be at most {} MiB", key,
                            bytes, kLargestMemory / kMebibyte));
}

std::uint64_t cycles_of(Time time, Clock clock, const char* key) {
  const std::uint64_t cycles = divide_up(time, clock.period);
  if (cycles >> kCyclesBits == 0) return cycles;
  throw Refusal(fmt::format("{} is {} word times, but with rtl.link it must fit in {} bits", key,
                            cycles, kCyclesBits));
}

}  // namespace

LinkSettings::LinkSettings(const LinkParams& params)
    : channels(params.channels),
      buffer_words(memory_words(params.buffer, "link.buffer")),
      replay_words(
          memory_words(std::uint64_t{params.replay_words()} * kWordBytes, "link.replay_buffer")),
      training_cycles(cycles_of(params.training_time, params.word_clock(), "link.training_time")),
      timeout_cycles(
          cycles_of(params.effective_retry_timeout(), params.word_clock(), "link.retry_timeout")),
      retry_limit(params.retry_limit) {
  if (params.framing == Framing::kNone) {
    throw Refusal("link.framing: the link's RTL has word stuffing, not none");
  }
}

Design LinkSettings::design() const {
  return {"link",
          {{"Channels", channels, "link.channels"},
           {"BufferWords", buffer_words, "link.buffer"},
           {"ReplayWords", replay_words, "link.replay_buffer"}}};
}

LinkPins::LinkPins(Instance& rtl, std::uint32_t channels)
    : enable(rtl.input("enable_i", 1)),
      node_status(rtl.input("node_status_i", 8)),
      training_cycles(rtl.input("training_cycles_i", kCyclesBits)),
      timeout_cycles(rtl.input("timeout_cycles_i", kCyclesBits)),
      retry_limit(rtl.input("retry_limit_i", 20)),
      state(rtl.output("state_o", 3)),
      peer_status(rtl.output("peer_status_o", 8)),
      events(rtl.output("events_o", kLinkEvents)),
      signal(rtl.input("phy_signal_i", 1)),
      skewed(rtl.input("phy_skewed_i", 1)),
      wire_in_valid(rtl.input("phy_rx_valid_i", 1)),
      wire_in(rtl.input("phy_rx_data_i", 128)),
      wire_out_valid(rtl.output("phy_tx_valid_o", 1)),
      wire_out(rtl.output("phy_tx_data_o", 128)),
      tx_valid(rtl.input("tx_valid_i", 1)),
      tx_data(rtl.input("tx_data_i", 128)),
      tx_ready(rtl.output("tx_ready_o", 1)),
      tx_room(rtl.output("tx_room_o", channels * 16)),
      rx_valid(rtl.output("rx_valid_o", channels)),
      rx_data(rtl.output("rx_data_o", channels * 128)),
      rx_ready(rtl.input("rx_ready_i", channels)),
      rx_grant(rtl.input("rx_grant_i", channels)),
      rx_erase(rtl.output("rx_erase_o", channels)),
      rx_freed(rtl.input("rx_freed_i", channels * 16)) {
  rtl.check_all_driven();
}

}  // namespace apevp::cosim
