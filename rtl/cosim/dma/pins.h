#pragma once

#include <array>

#include "rtl/cosim/dma/axi_port.h"

namespace apevp::cosim::dma {

inline constexpr std::uint32_t kPage = 4096;

enum ChannelId : std::uint8_t { kJob, kAr, kR, kTx, kRx, kPlace, kAw, kW, kB, kStatus, kChannels };
inline constexpr std::array<const char*, kChannels> kChannelNames{
    "job", "ar", "r", "tx", "rx", "place", "aw", "w", "b", "status"};

/// The pins that say where a payload lies. The second segment has the rest of its length.
struct SegmentPins {
  explicit SegmentPins(Channel& channel)
      : first_address(channel.carry("first_address", 64)),
        first_length(channel.carry("first_length", 13)),
        second_address(channel.carry("second_address", 64)) {}

  Pin first_address, first_length, second_address;
};

/// Every pin of ape_dma but the clock, the reset and `idle_o`.
struct Pins {
  explicit Pins(Instance& rtl)
      : job(rtl, "job", Channel::Source::kAdapter, Channel::Naming::kSuffixed),
        tx(rtl, "tx", Channel::Source::kRtl, Channel::Naming::kSuffixed),
        rx(rtl, "rx", Channel::Source::kAdapter, Channel::Naming::kSuffixed),
        place(rtl, "place", Channel::Source::kAdapter, Channel::Naming::kSuffixed),
        status(rtl, "status", Channel::Source::kRtl, Channel::Naming::kSuffixed),
        axi(rtl, "m_axi_") {
    rtl.check_all_driven();
  }
  Pins(const Pins&) = delete;
  Pins& operator=(const Pins&) = delete;

  Channel job, tx, rx, place, status;
  AxiPort axi;
  Pin job_header = job.carry("header", 128);
  Pin job_extension = job.carry("extension", 128);
  SegmentPins job_source{job};
  Pin job_peer = job.carry("peer", 1);
  Pin tx_word = tx.carry("word", 128);
  Pin rx_word = rx.carry("word", 128);
  Pin place_drop = place.carry("drop", 1);
  SegmentPins place_target{place};
  Pin status_corrupt = status.carry("corrupt", 1);
  Pin status_bus_error = status.carry("bus_error", 1);

  const std::array<Channel*, kChannels> channels{&job,   &axi.ar, &axi.r, &tx,    &rx,
                                                 &place, &axi.aw, &axi.w, &axi.b, &status};
};

}  // namespace apevp::cosim::dma
