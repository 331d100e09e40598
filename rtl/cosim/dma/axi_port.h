#pragma once

#include "rtl/cosim/dma/channel.h"

namespace apevp::cosim::dma {

/// An AXI4 manager port of the RTL, with 64-bit addresses, 128-bit data and a single ID.
struct AxiPort {
  enum Response : std::uint8_t { kOkay = 0, kSlaveError = 2, kDecodeError = 3 };
  /// ARUSER: the last byte lane that a read wants of its last beat, and whether it is peer-to-peer.
  static constexpr Field kUserLastLane{0, 4};
  static constexpr Field kUserPeer{4, 1};

  struct Address : Channel {
    Address(Instance& rtl, const std::string& prefix)
        : Channel(rtl, prefix, Source::kRtl, Naming::kAxi) {}

    Pin addr = carry("addr", 64);
    Pin len = carry("len", 8);
    Pin size = carry("size", 3);
    Pin burst = carry("burst", 2);
  };

  AxiPort(Instance& rtl, const std::string& prefix)
      : ar(rtl, prefix + "ar"),
        aw(rtl, prefix + "aw"),
        r(rtl, prefix + "r", Channel::Source::kAdapter, Channel::Naming::kAxi),
        w(rtl, prefix + "w", Channel::Source::kRtl, Channel::Naming::kAxi),
        b(rtl, prefix + "b", Channel::Source::kAdapter, Channel::Naming::kAxi) {}

  Address ar, aw;
  Channel r, w, b;
  Pin aruser = ar.carry("user", 5);
  Pin rdata = r.carry("data", 128);
  Pin rresp = r.carry("resp", 2);
  Pin rlast = r.carry("last", 1);
  Pin wdata = w.carry("data", 128);
  Pin wstrb = w.carry("strb", 16);
  Pin wlast = w.carry("last", 1);
  Pin bresp = b.carry("resp", 2);
};

}  // namespace apevp::cosim::dma
