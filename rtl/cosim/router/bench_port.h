#pragma once

#include <functional>
#include <vector>

#include "models/base/fifo.h"
#include "models/base/message_socket.h"
#include "models/packet/port_protocol.h"
#include "rtl/cosim/bench.h"

namespace apevp::cosim::router {

/// What a bench puts on a port of the router: input buffers that never fill, and a sink.
class BenchPort {
 public:
  struct Settings {
    std::uint32_t index;
    std::uint32_t channels;
    /// Of each channel of the sink, in words.
    std::uint32_t room;
    Time word_time;
    Clock router_clock;
  };
  struct Arrival {
    Packet packet;
    /// It fails its link's check at the tail: it is withdrawn, or poisoned if it has been granted.
    bool bad;
    /// Word times by which its tail is late.
    std::uint32_t lag;
  };
  using Delivered = std::function<void(const Packet& packet)>;

  BenchPort(const Settings& settings, std::uint64_t seed, Record& record, Delivered delivered);

  MessageInitiator<PortProtocol>& socket() { return socket_; }
  void start();
  void stop() { stopped_ = true; }
  /// Packets arrive one after another, at the port's rate.
  void send(Arrival arrival);
  /// Shows no room for a while, as a link that recovers does.
  void block(std::uint8_t channel, Time duration);

 private:
  struct Entry {
    Packet packet;
    Time head_arrived;
    Time tail_arrived = kNever;
  };
  struct Channel {
    Fifo<Entry> entries;
    bool granted = false;
    std::uint32_t room = 0;
    std::uint32_t blocks = 0;
  };

  void at(Time time, std::function<void()> action);
  void head_arrives(const Packet& packet);
  void tail_arrives(const Arrival& arrival);
  void from_router(PortStep step, const PortMessage& message);
  void release(std::uint8_t channel);
  void finish(const Packet& packet);
  void tell_router(PortStep step, std::uint8_t channel);
  void publish_room(std::uint8_t channel);

  Scheduler& scheduler_ = Scheduler::instance();
  Settings settings_;
  std::string name_;
  MessageInitiator<PortProtocol> socket_;
  Random random_;
  Record& record_;
  Delivered delivered_;
  std::vector<Channel> channels_;
  Time input_free_ = 0;
  Time output_free_ = 0;
  bool stopped_ = false;
};

}  // namespace apevp::cosim::router
