#pragma once

#include "rtl/cosim/instance.h"
#include "rtl/cosim/router/shape.h"

namespace apevp::cosim::router {

/// The pins of `ape_router`. docs/reference/rtl-router.md describes them.
struct Pins {
  /// Throws Refusal unless the module has these pins and no other input.
  Pins(Instance& rtl, const Shape& shape);

  Pin control, ring, decode, route_cycles, store_and_forward, fixed_priority, outruns;
  Pin in_offer, in_header, in_whole, in_head_age, in_tail_age;
  Pin in_grant, in_channel, in_count, in_data, in_last, in_ready, in_release;
  Pin out_room, out_count, out_data, out_last, out_ready, out_done;
};

inline PortSet ports_on(const Pin& pin) { return {pin.get()}; }

}  // namespace apevp::cosim::router
