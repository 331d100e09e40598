#pragma once

#include "models/base/time.h"

namespace apevp {

/// Where logic sends the messages of a protocol: to a TLM socket, or straight to other logic.
template <class Protocol>
struct Outlet {
  using Step = typename Protocol::tlm_phase_type;
  using Message = typename Protocol::tlm_payload_type;

  template <auto kMethod, class Object>
  static Outlet to(Object* object) {
    return {[](void* self, Step step, Message& message, Time delay) {
              (static_cast<Object*>(self)->*kMethod)(step, message, delay);
            },
            object};
  }

  /// The step takes effect `delay` from now. The receiver copies what it wants to keep.
  void send(Step step, Message& message, Time delay) const {
    function(object, step, message, delay);
  }

  void (*function)(void*, Step, Message&, Time) = nullptr;
  void* object = nullptr;
};

}  // namespace apevp
