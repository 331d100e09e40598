// Whether the packet at the front of one buffer may go now, and where: its routing cycles have
// passed, its output is free and cannot run out of words, and the next buffer has room for it all.
module ape_router_front #(
  parameter  int unsigned LocalPorts = 2,
  parameter  int unsigned Channels = 2,
  parameter  int unsigned Port = 0,
  parameter  int unsigned Channel = 0,
  localparam int unsigned Ports = ape_pkg::LINK_PORTS + LocalPorts,
  localparam int unsigned PortBits = $clog2(Ports),
  localparam int unsigned ChannelBits = Channels > 1 ? $clog2(Channels) : 1
) (
  input  ape_pkg::router_control_t     control_i,
  input  logic [3*32-1:0]              ring_i,
  input  logic [3*32-1:0]              decode_i,
  input  logic [7:0]                   route_cycles_i,
  input  logic                         store_and_forward_i,

  input  logic                         offer_i,
  input  ape_pkg::header_t             header_i,
  input  logic                         whole_i,
  input  logic [7:0]                   head_age_i,
  input  logic [7:0]                   tail_age_i,

  // The outputs, with an element for each.
  input  logic [Ports-1:0]             outruns_i,
  input  logic [Ports*Channels*16-1:0] room_i,
  input  logic [Ports-1:0]             free_i,

  output logic                         eligible_o,
  output logic [PortBits-1:0]          port_o,
  output logic [ChannelBits-1:0]       channel_o
);

  localparam int unsigned WordShift = $clog2(ape_pkg::WORD_BYTES);

  ape_route #(
    .LocalPorts(LocalPorts),
    .Channels  (Channels),
    .Port      (Port),
    .Channel   (Channel)
  ) u_route (
    .control_i,
    .ring_i,
    .decode_i,
    .header_i,
    .port_o,
    .channel_o
  );

  logic [15:0] payload_words, words, room;
  logic [7:0]  age;
  logic        extended, needs_tail, ripe;

  assign payload_words = (16'(header_i.length_f) + 16'(ape_pkg::WORD_BYTES - 1)) >> WordShift;
  assign extended      = 32'(header_i.type_f) != ape_pkg::PACKET_TYPE_RAW;
  assign words         = payload_words + (extended ? 16'd3 : 16'd2);
  assign room          = room_i[16*(Channels*32'(port_o)+32'(channel_o))+:16];

  assign age        = store_and_forward_i ? tail_age_i : head_age_i;
  assign needs_tail = store_and_forward_i || outruns_i[port_o];
  assign ripe       = age >= route_cycles_i && (whole_i || !needs_tail);

  assign eligible_o = control_i.enable_f && offer_i && ripe && free_i[port_o] && room >= words;

endmodule
