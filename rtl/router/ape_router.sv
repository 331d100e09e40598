// A virtual cut-through router for a 3D torus: six link ports, then LocalPorts local ones. A packet
// is granted only when the next buffer has room for all of it, and then holds its input and its
// output until that port is done. The ports own the buffers, so no word is stored here.
//
// Arrays are flat, with element 0 in the lowest bits; channel c of port p is element
// p * Channels + c. docs/reference/rtl-router.md describes the pins.
module ape_router #(
  parameter  int unsigned LocalPorts = 2,
  parameter  int unsigned Channels = 2,
  parameter  int unsigned BeatWords = 1,
  localparam int unsigned Ports = ape_pkg::LINK_PORTS + LocalPorts,
  localparam int unsigned Buffers = Ports * Channels,
  localparam int unsigned BeatBits = 128 * BeatWords
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  output logic                      idle_o,

  input  ape_pkg::router_control_t  control_i,
  input  logic [3*32-1:0]           ring_i,
  input  logic [3*32-1:0]           decode_i,
  input  logic [7:0]                route_cycles_i,
  input  logic                      store_and_forward_i,
  input  logic                      fixed_priority_i,
  // Bit i * Ports + o: output o takes words faster than input i gives them.
  input  logic [Ports*Ports-1:0]    outruns_i,

  input  logic [Buffers-1:0]        in_offer_i,
  input  logic [Buffers*128-1:0]    in_header_i,
  input  logic [Buffers-1:0]        in_whole_i,
  input  logic [Buffers*8-1:0]      in_head_age_i,
  input  logic [Buffers*8-1:0]      in_tail_age_i,
  output logic [Ports-1:0]          in_grant_o,
  output logic [Ports*8-1:0]        in_channel_o,
  input  logic [Ports*8-1:0]        in_count_i,
  input  logic [Ports*BeatBits-1:0] in_data_i,
  input  logic [Ports-1:0]          in_last_i,
  output logic [Ports-1:0]          in_ready_o,
  output logic [Ports-1:0]          in_release_o,

  input  logic [Buffers*16-1:0]     out_room_i,
  output logic [Ports*8-1:0]        out_count_o,
  output logic [Ports*BeatBits-1:0] out_data_o,
  output logic [Ports-1:0]          out_last_o,
  input  logic [Ports-1:0]          out_ready_i,
  input  logic [Ports-1:0]          out_done_i
);

  localparam int unsigned ChannelBits = Channels > 1 ? $clog2(Channels) : 1;

  // Each matrix twice: with a row per input, and with a row per output.
  logic [Ports*Ports-1:0] bid_by_input, bid_by_output;
  logic [Ports*Ports-1:0] won_by_input, won_by_output;
  logic [Ports*Ports-1:0] held_by_input, held_by_output;

  logic [Ports*ChannelBits-1:0] bid_channel;
  logic [Ports-1:0]             out_free, out_active;

  for (genvar i = 0; i < Ports; i++) begin : gen_row
    for (genvar o = 0; o < Ports; o++) begin : gen_column
      assign bid_by_output[Ports*o+i] = bid_by_input[Ports*i+o];
      assign won_by_input[Ports*i+o]  = won_by_output[Ports*o+i];
      assign held_by_input[Ports*i+o] = held_by_output[Ports*o+i];
    end
  end

  for (genvar i = 0; i < Ports; i++) begin : gen_input
    ape_router_input #(
      .LocalPorts(LocalPorts),
      .Channels  (Channels),
      .Port      (i)
    ) u_input (
      .clk_i,
      .rst_ni,
      .control_i,
      .ring_i,
      .decode_i,
      .route_cycles_i,
      .store_and_forward_i,
      .offer_i      (in_offer_i[Channels*i+:Channels]),
      .header_i     (in_header_i[Channels*128*i+:Channels*128]),
      .whole_i      (in_whole_i[Channels*i+:Channels]),
      .head_age_i   (in_head_age_i[Channels*8*i+:Channels*8]),
      .tail_age_i   (in_tail_age_i[Channels*8*i+:Channels*8]),
      .grant_o      (in_grant_o[i]),
      .channel_o    (in_channel_o[8*i+:8]),
      .ready_o      (in_ready_o[i]),
      .release_o    (in_release_o[i]),
      .outruns_i    (outruns_i[Ports*i+:Ports]),
      .room_i       (out_room_i),
      .free_i       (out_free),
      .ready_i      (out_ready_i),
      .done_i       (out_done_i),
      .held_i       (held_by_input[Ports*i+:Ports]),
      .won_i        (won_by_input[Ports*i+:Ports]),
      .bid_o        (bid_by_input[Ports*i+:Ports]),
      .bid_channel_o(bid_channel[ChannelBits*i+:ChannelBits])
    );
  end

  for (genvar o = 0; o < Ports; o++) begin : gen_output
    ape_router_output #(
      .Ports      (Ports),
      .ChannelBits(ChannelBits),
      .BeatWords  (BeatWords)
    ) u_output (
      .clk_i,
      .rst_ni,
      .fixed_priority_i,
      .free_o       (out_free[o]),
      .bid_i        (bid_by_output[Ports*o+:Ports]),
      .bid_channel_i(bid_channel),
      .winner_o     (won_by_output[Ports*o+:Ports]),
      .holder_o     (held_by_output[Ports*o+:Ports]),
      .count_i      (in_count_i),
      .data_i       (in_data_i),
      .last_i       (in_last_i),
      .count_o      (out_count_o[8*o+:8]),
      .data_o       (out_data_o[BeatBits*o+:BeatBits]),
      .last_o       (out_last_o[o]),
      .ready_i      (out_ready_i[o]),
      .done_i       (out_done_i[o]),
      .active_o     (out_active[o])
    );
  end

  assign idle_o = ~|{out_active, in_grant_o};

endmodule
