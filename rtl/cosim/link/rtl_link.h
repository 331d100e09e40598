#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/base/random.h"
#include "models/link/link_block.h"
#include "rtl/cosim/adapter.h"
#include "rtl/cosim/link/link_pins.h"
#include "rtl/cosim/link/link_scoreboard.h"
#include "rtl/cosim/link/wire_words.h"

namespace apevp::cosim {

/// A link controller in RTL, behind the sockets of the model.
///
/// What the router does up to an edge is on the pins in the cycle after it, and a word of the wire
/// in the cycle that it ends. So reference RTL and model agree in every cycle.
class RtlLink : public LinkBlock, public Adapter {
 public:
  /// What only pins can do. Each is a chance per cycle, in thousandths.
  struct Hiccups {
    std::uint32_t read_stall = 0;
    std::uint32_t send_gap = 0;
  };

  RtlLink(const sc_core::sc_module_name& name, Instance& rtl, const LinkParams& params);

  void set_enabled(bool enabled) override;
  void set_node_status(std::uint8_t status) override;
  void set_salvage(Salvage salvage) override;
  LinkState state() const override { return wire.bound() ? state_ : LinkState::kAbsent; }
  std::uint8_t peer_status() const override { return peer_status_; }
  const LinkStats& stats() const override { return stats_; }
  std::uint32_t receive_level(std::uint32_t channel) const override {
    return channels_[channel].buffer.level();
  }
  void survey(Survey& survey, std::uint32_t port) override;

  void set_hiccups(Hiccups hiccups, std::uint64_t seed);

 private:
  struct Levels {
    Time since = 0;
    bool enable = false;
    bool signal = false;
    bool skewed = false;
    std::uint8_t node_status = 0;
  };
  struct Received {
    Packet packet;
    Time head_arrived;
    Time tail_arrived = kNever;
  };
  struct Sent {
    Packet packet;
    /// It is whole, and no copy of it has been taken.
    bool salvageable = false;
  };
  struct Freed {
    Time since;
    std::uint32_t words;
  };
  struct Channel {
    PacketAssembler assembler;
    /// Read from the RTL and not yet released by the router, so their space is still taken.
    Fifo<Received> packets;
    bool granted = false;
    Fifo<Freed> freed;
    std::uint32_t room = 0;
    Occupancy buffer;
  };

  void end_of_elaboration() override;
  void from_router(PortStep step, PortMessage& message) override;
  void from_wire(WireStep step, WireMessage& message) override;
  void change_levels();
  void release(std::uint8_t index);
  void tell_router(PortStep step, std::uint8_t index);

  void drive_settings() override;
  bool cycle() override;
  // Those that return a flag say whether they are busy.
  bool drive_levels();
  bool drive_wire();
  bool drive_packet();
  bool drive_channels();
  void sample_wire();
  void sample_events();
  bool read_channel(std::uint8_t index);
  void publish_room();
  void publish_state();
  bool hiccup(std::uint32_t chance) { return chance != 0 && random_.below(1000) < chance; }
  bool is_due(Time since) const { return since + clock_.period <= now(); }

  LinkSettings settings_;
  Time max_skew_;
  std::uint32_t buffer_bytes_;
  LinkPins pins_;
  LinkScoreboard scoreboard_;

  Levels levels_;
  Fifo<Levels> level_changes_;
  ArrivingWords arriving_;
  DepartingWords departing_{wire.outlet()};
  BitErrors* errors_ = nullptr;
  WireObserver* observer_ = nullptr;
  bool far_end_reads_words_ = false;

  std::optional<PacketReader> sending_;
  Time sending_since_ = 0;
  std::uint32_t words_sent_ = 0;
  bool word_held_ = false;
  std::vector<Channel> channels_;

  LinkState state_ = LinkState::kDisabled;
  std::uint8_t peer_status_ = 0;
  LinkStats stats_;
  BusyTime wire_busy_;
  /// No pin shows the replay buffer, so it is followed from the acks.
  Fifo<Sent> unacknowledged_;
  Salvage salvage_;
  std::uint64_t acknowledged_ = 0;
  Occupancy replay_buffer_;
  Hiccups hiccups_;
  Random random_{0, ""};
};

/// One with an instance of its own, which powers on when the simulation starts. Throws Refusal.
std::unique_ptr<LinkBlock> make_rtl_link(Testbed& testbed, const char* name, std::uint32_t node,
                                         const LinkParams& params);

}  // namespace apevp::cosim
