#pragma once

#include <functional>

#include "models/base/meters.h"
#include "models/base/outlet.h"
#include "models/base/scheduler.h"
#include "models/base/short_fifo.h"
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

  struct Stats {
    std::uint64_t injected = 0;
    std::uint64_t ejected = 0;
    std::uint64_t words_ejected = 0;
    /// Of the injection buffer, in bytes.
    std::uint32_t buffer_peak = 0;
  };

  LocalPort(const RouterParams& params, std::uint32_t receive_buffer, Injected injected,
            Ejected ejected);

  /// Where the router sends its steps, and where it gets the port's.
  Outlet<PortProtocol> inlet() { return Outlet<PortProtocol>::to<&LocalPort::from_router>(this); }
  void connect(Outlet<PortProtocol> router) { router_ = router; }
  /// Call once the simulation has started.
  void open() { free(0); }
  void inject(SharedBody body);
  void free(std::uint32_t words);
  void survey(Survey& survey, std::uint32_t index);
  const Stats& stats() const { return stats_; }

 private:
  struct Buffered {
    Packet packet;
    Time head_arrived = 0;
    Time tail_arrived = 0;
  };

  void from_router(PortStep step, const PortMessage& message, Time delay);
  void start_injection();
  void finish_injection();
  void enter_router(Time head, Time tail);
  void offer_front();
  void finish_ejection();
  void publish_room();

  Scheduler& scheduler_ = Scheduler::instance();
  Outlet<PortProtocol> router_;
  Clock clock_;
  Time word_time_;
  Time pipeline_;
  Stats stats_;
  Track injections_{"injection"};
  Track ejections_{"ejection"};

  bool cuts_through_;
  bool injecting_ = false;
  std::uint32_t inject_capacity_;
  Time inject_begun_ = 0;
  Occupancy inject_buffer_;
  BusyTime inject_busy_;
  ShortFifo<SharedBody, 2> to_inject_;
  ShortFifo<Buffered, 2> buffered_;
  Injected injected_;

  Packet ejecting_;
  Time eject_begun_ = 0;
  Time eject_end_ = 0;
  std::uint32_t eject_capacity_;
  Occupancy eject_buffer_;
  BusyTime eject_busy_;
  Ejected ejected_;
};

}  // namespace apevp
