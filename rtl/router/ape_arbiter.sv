// Grants exactly one of the inputs that request, in the same cycle: the first one after the input
// that was granted when rotate_i was last high, or else the lowest. An input that keeps requesting
// therefore sees fewer than Inputs rotations before its own. Without rotation, priority is fixed.
module ape_arbiter #(
  parameter  int unsigned Inputs = 8,
  localparam int unsigned IndexBits = Inputs > 1 ? $clog2(Inputs) : 1
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic [Inputs-1:0]    request_i,
  // High only while some input requests.
  input  logic                 rotate_i,
  output logic [Inputs-1:0]    grant_o,
  output logic [IndexBits-1:0] index_o
);

  logic [Inputs-1:0] ahead_q, ahead_d, preferred, candidates;

  assign preferred  = request_i & ahead_q;
  assign candidates = |preferred ? preferred : request_i;
  // Negation keeps the lowest set bit and inverts all those above it.
  assign grant_o    = candidates & -candidates;
  assign ahead_d    = candidates ^ -candidates;

  always_comb begin
    index_o = '0;
    for (int i = 0; i < Inputs; i++) begin
      if (grant_o[i]) index_o = IndexBits'(i);
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      ahead_q <= '0;
    end else if (rotate_i) begin
      ahead_q <= ahead_d;
    end
  end

endmodule
