#pragma once

#include <array>

#include "models/base/counters.h"
#include "models/base/fifo.h"
#include "models/base/log.h"
#include "models/base/message_socket.h"
#include "models/link/bit_errors.h"
#include "models/link/link_params.h"
#include "models/link/wire_observer.h"
#include "models/link/wire_protocol.h"

namespace apevp {

/// Two PHYs and the cable between them: delay, lane skew, bit errors and loss of signal.
class Cable : public sc_core::sc_module {
 public:
  /// May add flips to what end `from` has sent.
  using Tamper = std::function<void(unsigned from, WireStep step, WireMessage& message)>;

  Cable(const sc_core::sc_module_name& name, const LinkParams& params, std::uint64_t seed);

  MessageTarget<WireProtocol>& end(unsigned index) { return directions_[index].socket; }
  /// Puts both directions in the trace and the capture, if there are any.
  void observe(const LinkParams& params, const WireEnd& end0, const WireEnd& end1);
  /// Unplugging loses whatever is in flight.
  void set_plugged(bool plugged);
  void set_tamper(Tamper tamper) { tamper_ = std::move(tamper); }
  void count(Counters& counters) const {
    for (const Direction& direction : directions_)
      counters.add("bit_errors", direction.errors.count());
  }

 private:
  struct InFlight {
    WireMessage message;
    WireStep step;
    bool lost;
  };
  /// What is sent from one end.
  struct Direction {
    Direction(Cable& owner, unsigned index, std::uint64_t seed);
    void arrive();

    Cable& cable;
    unsigned from;
    MessageTarget<WireProtocol> socket;
    Fifo<InFlight> in_flight;
    BitErrors errors;
    std::unique_ptr<WireObserver> observer;
    bool reads_words = false;
  };

  void start_of_simulation() override { announce_signal(); }
  void announce_signal();
  void launch(Direction& direction, WireStep step, WireMessage& message, Time delay);
  void add_errors(Direction& direction, WireStep step, WireMessage& message);

  Scheduler& scheduler_ = Scheduler::instance();
  Logger log_{Component::kPhy, name()};
  Time flight_time_;
  Time lane_skew_;
  double bit_error_rate_;
  bool plugged_ = true;
  Tamper tamper_;
  std::array<Direction, 2> directions_;
};

}  // namespace apevp
