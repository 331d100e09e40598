// Unstuffing inverts stuffing: for any words, the receiver sees each word exactly in the cycle in
// which the sender lets go of it, sees no other, and finds no error. No word waits twice.
module ape_stuffing_proof (
  input logic         clk_i,
  input logic         valid_i,
  input logic [127:0] word_i
);

  logic started_q = 1'b0;
  logic ready, data, error, waiting_q;

  ape_stuffer u_stuffer (.clk_i, .rst_ni(started_q), .valid_i, .word_i, .ready_o(ready));
  ape_unstuffer u_unstuffer (
    .clk_i, .rst_ni(started_q), .valid_i, .word_i, .data_o(data), .error_o(error)
  );

  logic [127:0] word_q;
  always_ff @(posedge clk_i) begin
    started_q <= 1'b1;
    waiting_q <= started_q && valid_i && !ready;
    word_q    <= word_i;
  end

  always_comb begin
    if (started_q) begin
      if (waiting_q) assume (valid_i && word_i == word_q);
      assert (data == (valid_i && ready));
      assert (!error);
      if (waiting_q) assert (ready);
      // MAGIC inside a frame is never alone, so it cannot announce anything.
      if (valid_i && !waiting_q) assert (ready == (word_i != {2{ape_pkg::MAGIC}}));
    end
  end

endmodule
