#pragma once

#include <string>
#include <vector>

#include "models/base/fifo.h"
#include "models/base/message_socket.h"
#include "models/packet/port_protocol.h"
#include "rtl/cosim/bench.h"

namespace apevp::cosim {

/// Stands in for the router at one end of a link under test, and records what it is given.
class PortUser {
 public:
  struct Sink {
    /// Cycles from a packet's offer to its grant.
    std::uint32_t hold = 0;
    /// It grants only whole packets.
    bool whole = false;
    /// Cycles from the reading of a packet to its release.
    std::uint32_t linger = 0;
  };

  PortUser(const char* name, Clock clock, std::uint32_t channels, Record& record);

  MessageTarget<PortProtocol> socket;

  void set_sink(Sink sink) {
    sink_ = sink;
    wake(0);
  }
  /// With `cut_through`, the tail comes only just in time. The head follows the sight of room by
  /// `lag` cycles, as from a router with a pipeline.
  void send(Packet packet, bool cut_through, std::uint32_t lag);
  std::uint64_t received() const { return received_; }

 private:
  struct Waiting {
    Packet packet;
    bool cut_through;
    std::uint32_t lag;
  };
  struct Channel {
    std::uint32_t room = 0;
    Packet front;
    Time offered = kNever;
    Time granted = kNever;
    bool complete = false;
  };

  void from_link(PortStep step, const PortMessage& message);
  void note_complete(const Packet& packet);
  void tell(PortStep step, std::uint8_t channel, const Packet* packet = nullptr);
  void wake(Time time) { act_.request(clock_.edge(std::max(time, scheduler_.now()))); }
  void act();
  void serve_channel(std::uint8_t index);
  void send_step(PortStep step, Time& due);

  Scheduler& scheduler_ = Scheduler::instance();
  std::string name_;
  Clock clock_;
  Record& record_;
  std::vector<Channel> channels_;
  Fifo<Waiting> waiting_;
  Sink sink_;
  bool sending_ = false;
  Time head_due_ = kNever;
  Time tail_due_ = kNever;
  std::uint64_t received_ = 0;
  Wakeup act_{Phase::kArbitration, Callback::to<&PortUser::act>(this)};
};

}  // namespace apevp::cosim
