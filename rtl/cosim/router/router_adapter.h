#pragma once

#include <optional>
#include <vector>

#include "models/router/router_block.h"
#include "rtl/cosim/adapter.h"
#include "rtl/cosim/packet_words.h"
#include "rtl/cosim/router/scoreboard.h"

namespace apevp::cosim::router {

/// Turns the port protocol into the pins of a router, and back.
///
/// Offers, room and `out_done_i` go on the pins when they happen, and the next edge samples them.
/// Beats go on the pins just after an edge, and the ports take what comes out at that instant. So a
/// header leaves at the edge that grants it, as in the model.
class RouterAdapter : public RouterBlock, public Adapter {
 public:
  RouterAdapter(const sc_core::sc_module_name& name, Instance& rtl, const Shape& shape,
                const RouterParams& params);

  MessageTarget<PortProtocol>& port(std::uint32_t index) override { return *ports_[index].socket; }
  void program(const RouteRegisters& registers) override;
  std::vector<BlockedPacket> blocked() const override;
  BusyTime& stall_meter(std::uint32_t port) override { return ports_[port].stalled; }
  Time total_stall(std::uint32_t port, Time now) const override {
    return ports_[port].total_stall.read(now);
  }

  /// For a bench: in this many of 100 cycles the port holds back words, or refuses a beat.
  struct Throttle {
    std::uint32_t gaps = 0;
    std::uint32_t stalls = 0;
  };
  void throttle(std::uint32_t port, Throttle throttle, std::uint64_t seed);
  bool mid_packet() const { return !reading_.empty(); }

 private:
  struct Buffer {
    std::optional<PacketReader> front;
    bool waiting = false;
    /// Of the buffer that the output feeds on this channel.
    std::uint32_t room = 0;
  };
  struct Port {
    std::unique_ptr<MessageTarget<PortProtocol>> socket;
    Time input_word_time = 0;
    Time output_word_time = 0;
    Throttle throttle;
    // As an input.
    std::uint8_t channel = 0;
    std::uint32_t words_read = 0;
    // As an output.
    PacketAssembler leaving;
    bool head_due = false;
    bool tail_due = false;
    BusyTime stalled;
    BusyTime total_stall;
  };

  void drive_settings() override;
  bool cycle() override;

  void from_port(std::uint32_t index, PortStep step, const PortMessage& message);
  void offer(Route from, const PortMessage& message);
  void complete(std::uint32_t buffer, const PortMessage& message);
  void remove_front(std::uint32_t buffer);
  void end_stall(Route from);
  void set_word_time(Time& known, Time word_time);
  void drive_registers();
  void drive_outruns();
  void drive_room(std::uint32_t buffer);
  void touch();
  Time coming_edge() const;
  std::uint8_t age_of(Time arrived) const;

  void take_grants();
  void take_releases();
  bool advance_ages();
  bool drive_beats();
  bool drive_beat(std::uint32_t index, std::uint32_t most_words);
  void take_beats();
  void forward(std::uint32_t index);

  Shape shape_;
  RouterParams params_;
  Pins pins_;
  Scoreboard scoreboard_;
  RouteRegisters registers_;
  std::vector<Port> ports_;
  std::vector<Buffer> buffers_;
  /// Those whose first packet waits and may still age.
  std::vector<std::uint32_t> ageing_;
  PortSet reading_;
  /// Of this cycle: the inputs whose beat has been taken, and those that have been released.
  PortSet taken_, released_;
  /// The outputs with a head or a tail that their port has not been given.
  PortSet forwarding_;
  std::optional<std::uint64_t> throttle_seed_;
  Time last_edge_ = 0;
  bool unsettled_ = true;
};

}  // namespace apevp::cosim::router
