// One input of the crossbar. While it is free it bids, with its channels in rotation, for one
// packet that may go.
module ape_router_input #(
  parameter  int unsigned LocalPorts = 2,
  parameter  int unsigned Channels = 2,
  parameter  int unsigned Port = 0,
  localparam int unsigned Ports = ape_pkg::LINK_PORTS + LocalPorts,
  localparam int unsigned ChannelBits = Channels > 1 ? $clog2(Channels) : 1
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,

  input  ape_pkg::router_control_t     control_i,
  input  logic [3*32-1:0]              ring_i,
  input  logic [3*32-1:0]              decode_i,
  input  logic [7:0]                   route_cycles_i,
  input  logic                         store_and_forward_i,

  // The port, with an element per channel.
  input  logic [Channels-1:0]          offer_i,
  input  logic [Channels*128-1:0]      header_i,
  input  logic [Channels-1:0]          whole_i,
  input  logic [Channels*8-1:0]        head_age_i,
  input  logic [Channels*8-1:0]        tail_age_i,
  output logic                         grant_o,
  output logic [7:0]                   channel_o,
  output logic                         ready_o,
  output logic                         release_o,

  // The outputs, with an element for each.
  input  logic [Ports-1:0]             outruns_i,
  input  logic [Ports*Channels*16-1:0] room_i,
  input  logic [Ports-1:0]             free_i,
  input  logic [Ports-1:0]             ready_i,
  input  logic [Ports-1:0]             done_i,
  input  logic [Ports-1:0]             held_i,
  input  logic [Ports-1:0]             won_i,
  output logic [Ports-1:0]             bid_o,
  output logic [ChannelBits-1:0]       bid_channel_o
);

  localparam int unsigned PortBits = $clog2(Ports);

  logic                            free, bids, won;
  logic [Channels-1:0]             eligible, unused_grant;
  logic [Channels*PortBits-1:0]    to_ports;
  logic [Channels*ChannelBits-1:0] to_channels;
  logic [ChannelBits-1:0]          chosen, channel_q;
  logic                            grant_q;

  assign ready_o   = |(held_i & ready_i);
  assign release_o = |(held_i & done_i);
  assign free      = held_i == '0 || release_o;
  assign won       = |won_i;

  for (genvar c = 0; c < Channels; c++) begin : gen_channel
    ape_router_front #(
      .LocalPorts(LocalPorts),
      .Channels  (Channels),
      .Port      (Port),
      .Channel   (c)
    ) u_front (
      .control_i,
      .ring_i,
      .decode_i,
      .route_cycles_i,
      .store_and_forward_i,
      .offer_i   (offer_i[c]),
      .header_i  (header_i[128*c+:128]),
      .whole_i   (whole_i[c]),
      .head_age_i(head_age_i[8*c+:8]),
      .tail_age_i(tail_age_i[8*c+:8]),
      .outruns_i,
      .room_i,
      .free_i,
      .eligible_o(eligible[c]),
      .port_o    (to_ports[PortBits*c+:PortBits]),
      .channel_o (to_channels[ChannelBits*c+:ChannelBits])
    );
  end

  ape_arbiter #(
    .Inputs(Channels)
  ) u_arbiter (
    .clk_i,
    .rst_ni,
    .request_i(eligible),
    .rotate_i (won),
    .grant_o  (unused_grant),
    .index_o  (chosen)
  );

  assign bids          = free && |eligible;
  assign bid_o         = Ports'(bids) << to_ports[PortBits*chosen+:PortBits];
  assign bid_channel_o = to_channels[ChannelBits*chosen+:ChannelBits];

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      grant_q <= 1'b0;
    end else begin
      grant_q <= won;
    end
  end

  always_ff @(posedge clk_i) begin
    if (won) channel_q <= chosen;
  end

  assign grant_o   = grant_q;
  assign channel_o = 8'(channel_q);

endmodule
