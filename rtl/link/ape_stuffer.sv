// Sends a data word that equals MAGIC twice. The word is on the wire in each cycle of `valid_i`,
// and must be held until `ready_o`.
module ape_stuffer (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic         valid_i,
  input  logic [127:0] word_i,
  output logic         ready_o
);

  logic escaped_q;

  assign ready_o = word_i != {2{ape_pkg::MAGIC}} || escaped_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) escaped_q <= 1'b0;
    else escaped_q <= valid_i && !ready_o;
  end

endmodule
