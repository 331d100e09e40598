// The output and the channel for a packet that waits in channel Channel of input Port, by
// dimension order. A packet keeps its channel to the end of a dimension. On entering one, it takes
// channel 1 if it will cross the wrap-around link, which keeps the rings free of deadlock.
module ape_route #(
  parameter  int unsigned LocalPorts = 2,
  parameter  int unsigned Channels = 2,
  parameter  int unsigned Port = 0,
  parameter  int unsigned Channel = 0,
  localparam int unsigned PortBits = $clog2(ape_pkg::LINK_PORTS + LocalPorts),
  localparam int unsigned ChannelBits = Channels > 1 ? $clog2(Channels) : 1
) (
  input  ape_pkg::router_control_t control_i,
  input  logic [3*32-1:0]          ring_i,
  input  logic [3*32-1:0]          decode_i,
  input  ape_pkg::header_t         header_i,
  output logic [PortBits-1:0]      port_o,
  output logic [ChannelBits-1:0]   channel_o
);

  localparam int unsigned WrapChannel = Channels > 1 ? 1 : 0;
  // For a local port this is no dimension, so its packets always enter one.
  localparam int unsigned OwnDimension = Port / 2;
  // A fixed choice per input keeps each pair of nodes in order.
  localparam int unsigned EjectPort = ape_pkg::LINK_PORTS + Port % LocalPorts;

  logic [2:0] elsewhere, outside, plus, wraps;

  for (genvar d = 0; d < 3; d++) begin : gen_ring
    ape_route_ring u_ring (
      .ring_i     (ring_i[32*d+:32]),
      .decode_i   (decode_i[32*d+:32]),
      .header_i,
      .elsewhere_o(elsewhere[d]),
      .outside_o  (outside[d]),
      .plus_o     (plus[d]),
      .wraps_o    (wraps[d])
    );
  end

  // The registers have room for a dimension 3, which counts as z.
  function automatic logic [1:0] dimension_of(input logic [1:0] field);
    dimension_of = field == 2'd3 ? 2'd2 : field;
  endfunction

  logic [1:0] first, second, third, dimension;

  assign first     = dimension_of(control_i.first_f);
  assign second    = dimension_of(control_i.second_f);
  assign third     = dimension_of(control_i.third_f);
  assign dimension = elsewhere[first] ? first : elsewhere[second] ? second : third;

  always_comb begin
    port_o    = PortBits'(EjectPort);
    channel_o = '0;
    if (elsewhere[dimension] && !outside[dimension]) begin
      port_o = PortBits'({dimension, !plus[dimension]});
      if (32'(dimension) == OwnDimension) begin
        channel_o = ChannelBits'(Channel);
      end else if (control_i.wrap_channel_f && wraps[dimension]) begin
        channel_o = ChannelBits'(WrapChannel);
      end
    end
  end

  logic unused_control;
  assign unused_control = ^control_i;

endmodule
