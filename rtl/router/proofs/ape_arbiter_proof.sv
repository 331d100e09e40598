// Under any requests and any rotations, the arbiter grants exactly one input that requests, and an
// input that keeps requesting sees fewer than Inputs rotations before it is granted in one.
module ape_arbiter_proof #(
  parameter  int unsigned Inputs = 8,
  localparam int unsigned IndexBits = $clog2(Inputs)
) (
  input logic              clk_i,
  input logic              rst_ni,
  input logic [Inputs-1:0] request_i,
  input logic              rotate_i
);

  logic [Inputs-1:0]    grant;
  logic [IndexBits-1:0] index;

  ape_arbiter #(
    .Inputs(Inputs)
  ) u_arbiter (
    .clk_i,
    .rst_ni,
    .request_i,
    .rotate_i,
    .grant_o(grant),
    .index_o(index)
  );

  (* anyconst *) logic [IndexBits-1:0] watched;
  logic [IndexBits:0] passed_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      passed_q <= '0;
    end else if (!request_i[watched]) begin
      passed_q <= '0;
    end else if (rotate_i) begin
      passed_q <= grant[watched] ? '0 : passed_q + 1'b1;
    end
  end

  initial assume (!rst_ni);

  always_comb begin
    assume (watched < Inputs);
    assume (|request_i || !rotate_i);
    assert (grant == Inputs'(|request_i) << index);
    assert ((grant & ~request_i) == '0);
    assert (passed_q < Inputs);
  end

`ifdef LEMMAS
  // Flattening joins this wire to the arbiter's register.
  (* hierconn *) wire [Inputs-1:0] \u_arbiter.ahead_q ;
  logic [Inputs-1:0]    ahead;
  logic [IndexBits+1:0] before_watched;

  assign ahead = \u_arbiter.ahead_q ;

  always_comb begin
    before_watched = '0;
    for (int i = 0; i < Inputs; i++) begin
      if (ahead[i] == ahead[watched] ? i < watched : ahead[i]) before_watched += 1'b1;
    end
    // The inputs that are ahead are all those from some input up.
    assert ((Inputs'(ahead << 1) & ~ahead) == '0);
    assert (passed_q + before_watched < Inputs);
  end
`endif

endmodule
