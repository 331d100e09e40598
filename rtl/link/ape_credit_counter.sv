// The room in one channel of the far end's receive buffer, from two counts that only go up.
// The buffer must hold less than 2^Bits words.
module ape_credit_counter #(
  parameter int unsigned Bits = 24
) (
`ifdef FORMAL
  output logic [Bits-1:0] sent_o,
`endif
  input  logic            clk_i,
  input  logic            rst_ni,
  input  logic [Bits-1:0] buffer_words_i,
  // Words spent in this cycle, at most `room_o`.
  input  logic [Bits-1:0] spent_i,
  input  logic            freed_valid_i,
  input  logic [Bits-1:0] freed_i,
  output logic [Bits-1:0] room_o
);

  logic [Bits-1:0] sent_q, freed_q;

`ifdef FORMAL
  assign sent_o = sent_q;
`endif

  assign room_o = buffer_words_i - (sent_q - freed_q);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      sent_q  <= '0;
      freed_q <= '0;
    end else begin
      sent_q <= sent_q + spent_i;
      if (freed_valid_i) freed_q <= freed_i;
    end
  end

endmodule
