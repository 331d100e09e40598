// Where a destination lies on the ring of one dimension, as seen from this node.
module ape_route_ring (
  input  ape_pkg::router_ring_t   ring_i,
  input  ape_pkg::router_decode_t decode_i,
  input  ape_pkg::header_t        header_i,
  output logic                    elsewhere_o,
  // The coordinate is beyond the radix.
  output logic                    outside_o,
  output logic                    plus_o,
  // The way there crosses the wrap-around link.
  output logic                    wraps_o
);

  // The widest coordinate that the decode register can ask for.
  typedef logic [14:0] coordinate_t;

  coordinate_t target, position, radix, plus_hops;
  logic        behind;

  assign position  = 15'(ring_i.position_f);
  assign radix     = 15'(ring_i.radix_f);
  assign target    = 15'(header_i.destination_f >> decode_i.shift_f) &
                     ~({15{1'b1}} << decode_i.bits_f);
  assign behind    = target < position;
  assign plus_hops = (behind ? target + radix : target) - position;

  assign elsewhere_o = target != position;
  assign outside_o   = target >= radix;
  assign plus_o      = plus_hops <= 15'(decode_i.plus_reach_f);
  assign wraps_o     = plus_o == behind;

  logic unused_fields;
  assign unused_fields = ^{ring_i, decode_i, header_i};

endmodule
