#pragma once

#include <functional>

#include "models/base/fifo.h"
#include "models/base/message_socket.h"
#include "models/base/trace.h"
#include "models/packet/port_protocol.h"
#include "models/router/router_params.h"

namespace apevp {

/// Where packets enter and leave the network: a buffer each way, at the local ports' own rate.
class LocalPort {
 public:
  /// A packet is whole in the router's buffer.
  using Injected = std::function<void(const PacketBody& body)>;
  /// A packet is whole in the receive buffer, and holds its space there until `free`.
  using Ejected = std::function<void(Packet packet)>;

  LocalPort(const char* name, const RouterParams& params, std::uint32_t receive_buffer,
            Injected injected, Ejected ejected);

  MessageInitiator<PortProtocol>& socket() { return socket_; }
  /// Call once the socket is bound.
  void open() { free(0); }
  void inject(SharedBody body);
  void free(std::uint32_t words);

 private:
  struct Buffered {
    Packet packet;
    Time arrived;
  };

  void from_router(PortStep step, const PortMessage& message);
  void start_injection();
  void finish_injection();
  void offer_front();
  void finish_ejection();
  void publish_room();

  Scheduler& scheduler_ = Scheduler::instance();
  MessageInitiator<PortProtocol> socket_;
  Clock clock_;
  Time word_time_;
  Injected injected_;
  Ejected ejected_;
  Track injections_{"injection"};
  Track ejections_{"ejection"};

  Fifo<SharedBody> to_inject_;
  bool injecting_ = false;
  Time inject_begun_ = 0;
  Fifo<Buffered> buffered_;
  std::uint32_t inject_room_;

  Packet ejecting_;
  Time eject_begun_ = 0;
  Time eject_end_ = 0;
  std::uint32_t eject_room_;
};

}  // namespace apevp
