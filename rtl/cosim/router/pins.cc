#include "rtl/cosim/router/pins.h"

namespace apevp::cosim::router {

Pins::Pins(Instance& rtl, const Shape& shape) {
  constexpr unsigned kWordBits = 8 * kWordBytes;
  const unsigned ports = shape.ports();
  const unsigned buffers = shape.buffers();
  const unsigned beat_bits = kWordBits * shape.beat_words;

  control = rtl.input("control_i", 32);
  ring = rtl.input("ring_i", 3 * 32);
  decode = rtl.input("decode_i", 3 * 32);
  route_cycles = rtl.input("route_cycles_i", 8);
  store_and_forward = rtl.input("store_and_forward_i", 1);
  fixed_priority = rtl.input("fixed_priority_i", 1);
  outruns = rtl.input("outruns_i", ports * ports);

  in_offer = rtl.input("in_offer_i", buffers);
  in_header = rtl.input("in_header_i", buffers * kWordBits);
  in_whole = rtl.input("in_whole_i", buffers);
  in_head_age = rtl.input("in_head_age_i", buffers * 8);
  in_tail_age = rtl.input("in_tail_age_i", buffers * 8);
  in_grant = rtl.output("in_grant_o", ports);
  in_channel = rtl.output("in_channel_o", ports * 8);
  in_count = rtl.input("in_count_i", ports * 8);
  in_data = rtl.input("in_data_i", ports * beat_bits);
  in_last = rtl.input("in_last_i", ports);
  in_ready = rtl.output("in_ready_o", ports);
  in_release = rtl.output("in_release_o", ports);

  out_room = rtl.input("out_room_i", buffers * 16);
  out_count = rtl.output("out_count_o", ports * 8);
  out_data = rtl.output("out_data_o", ports * beat_bits);
  out_last = rtl.output("out_last_o", ports);
  out_ready = rtl.input("out_ready_i", ports);
  out_done = rtl.input("out_done_i", ports);
  rtl.check_all_driven();
}

}  // namespace apevp::cosim::router
