#pragma once

#include <array>

#include "models/base/counters.h"
#include "models/base/message_socket.h"
#include "models/link/phy.h"

namespace apevp {

/// A PHY behind a socket. Construct it inside a module.
struct SocketPhy {
  explicit SocketPhy(const char* name)
      : socket(name, [this](WireStep step, WireMessage& message, Time delay) {
          phy.from_link(step, message, delay);
        }) {}

  MessageTarget<WireProtocol> socket;
  Phy phy{socket.outlet()};
};

/// Two PHYs and the cable between them, as a module.
class Cable : public sc_core::sc_module {
 public:
  /// May add flips to what end `from` has sent.
  using Tamper = std::function<void(unsigned from, WireStep step, WireMessage& message)>;

  Cable(const sc_core::sc_module_name& name, const LinkParams& params, std::uint64_t seed);

  MessageTarget<WireProtocol>& end(unsigned index) { return ends_[index].socket; }
  /// Puts both directions in the trace and the capture, if there are any.
  void observe(const LinkParams& params, const WireEnd& end0, const WireEnd& end1);
  /// Unplugging loses whatever is in flight.
  void set_plugged(bool plugged);
  void set_tamper(const Tamper& tamper);
  void count(Counters& counters) const;

 private:
  void start_of_simulation() override;

  std::array<SocketPhy, 2> ends_{SocketPhy("end0"), SocketPhy("end1")};
};

}  // namespace apevp
