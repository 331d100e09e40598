#pragma once

#include "models/base/time.h"

namespace apevp {

/// Where logic sends the messages of a protocol, without knowing that it is a TLM socket.
template <class Protocol>
class Outlet {
 public:
  using Step = typename Protocol::tlm_phase_type;
  using Message = typename Protocol::tlm_payload_type;

  /// The step takes effect `delay` from now. The receiver copies what it wants to keep.
  virtual void send(Step step, Message& message, Time delay) = 0;

 protected:
  ~Outlet() = default;
};

}  // namespace apevp
