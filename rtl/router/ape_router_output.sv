// One output of the crossbar. It takes one bid and passes that input's beats on in the same cycle,
// with the new channel in the header, until the port says that it is done.
module ape_router_output #(
  parameter  int unsigned Ports = 8,
  parameter  int unsigned ChannelBits = 1,
  parameter  int unsigned BeatWords = 1,
  localparam int unsigned BeatBits = 128 * BeatWords
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  input  logic                         fixed_priority_i,

  // The inputs, with an element for each. None may bid unless free_o is high.
  output logic                         free_o,
  input  logic [Ports-1:0]             bid_i,
  input  logic [Ports*ChannelBits-1:0] bid_channel_i,
  output logic [Ports-1:0]             winner_o,
  output logic [Ports-1:0]             holder_o,
  input  logic [Ports*8-1:0]           count_i,
  input  logic [Ports*BeatBits-1:0]    data_i,
  input  logic [Ports-1:0]             last_i,

  // The port.
  output logic [7:0]                   count_o,
  output logic [BeatBits-1:0]          data_o,
  output logic                         last_o,
  input  logic                         ready_i,
  input  logic                         done_i,

  // The next edge changes its state.
  output logic                         active_o
);

  localparam int unsigned PortBits = $clog2(Ports);

  logic [PortBits-1:0]    winner, source_q;
  logic [ChannelBits-1:0] channel_q;
  logic                   granting, held_q, header_due_q, header_leaves;

  assign free_o   = !held_q || done_i;
  assign granting = |bid_i;
  assign holder_o = Ports'(held_q) << source_q;

  ape_arbiter #(
    .Inputs(Ports)
  ) u_arbiter (
    .clk_i,
    .rst_ni,
    .request_i(bid_i),
    .rotate_i (granting && !fixed_priority_i),
    .grant_o  (winner_o),
    .index_o  (winner)
  );

  logic [BeatBits-1:0] beat;
  ape_pkg::header_t    old_header;

  assign beat       = data_i[BeatBits*source_q+:BeatBits];
  assign old_header = beat[127:0];
  assign count_o    = held_q ? count_i[8*source_q+:8] : '0;
  assign last_o     = last_i[source_q];

  ape_pkg::header_t first_word;

  always_comb begin
    first_word = old_header;
    if (header_due_q) first_word.channel_f = 5'(channel_q);
    data_o        = beat;
    data_o[127:0] = first_word;
  end

  assign header_leaves = header_due_q && |count_o && ready_i;
  assign active_o      = granting || header_leaves || done_i;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      held_q <= 1'b0;
    end else begin
      held_q <= granting || !free_o;
    end
  end

  // These mean nothing until the output is held.
  always_ff @(posedge clk_i) begin
    if (granting) begin
      source_q     <= winner;
      channel_q    <= bid_channel_i[ChannelBits*winner+:ChannelBits];
      header_due_q <= 1'b1;
    end else if (header_leaves) begin
      header_due_q <= 1'b0;
    end
  end

endmodule
