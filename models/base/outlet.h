#pragma once

#include <type_traits>

#include "models/base/time.h"

namespace apevp {

/// Where logic sends the messages of a protocol: to a TLM socket, or straight to other logic.
template <class Protocol>
class Outlet {
 public:
  using Step = typename Protocol::tlm_phase_type;
  using Message = typename Protocol::tlm_payload_type;

  /// `kPrefetch`, if given, is a method that does for a step what a Prefetcher does.
  template <auto kMethod, auto kPrefetch = nullptr, class Object>
  static Outlet to(Object* object) {
    static constexpr Methods kMethods{
        [](void* self, Step step, Message& message, Time delay) {
          (static_cast<Object*>(self)->*kMethod)(step, message, delay);
        },
        []([[maybe_unused]] const void* self, [[maybe_unused]] Step step,
           [[maybe_unused]] unsigned depth) {
          if constexpr (!std::is_null_pointer_v<decltype(kPrefetch)>) {
            (static_cast<const Object*>(self)->*kPrefetch)(step, depth);
          }
        }};
    Outlet outlet;
    outlet.methods_ = &kMethods;
    outlet.object_ = object;
    return outlet;
  }

  /// The step takes effect `delay` from now. The receiver copies what it wants to keep.
  void send(Step step, Message& message, Time delay) const {
    methods_->send(object_, step, message, delay);
  }
  void prefetch(Step step, unsigned depth) const {
    if (methods_ != nullptr) methods_->prefetch(object_, step, depth);
  }

 private:
  struct Methods {
    void (*send)(void*, Step, Message&, Time);
    void (*prefetch)(const void*, Step, unsigned);
  };

  const Methods* methods_ = nullptr;
  void* object_ = nullptr;
};

}  // namespace apevp
