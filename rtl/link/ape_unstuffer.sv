// Tells the data words of a frame from their escapes. A cycle without `valid_i` ends the frame.
module ape_unstuffer (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic         valid_i,
  input  logic [127:0] word_i,
  output logic         data_o,
  output logic         error_o
);

  logic magic, escaped_q;

  assign magic   = word_i == {2{ape_pkg::MAGIC}};
  assign data_o  = valid_i && magic == escaped_q;
  assign error_o = valid_i && escaped_q && !magic;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) escaped_q <= 1'b0;
    else escaped_q <= valid_i && magic && !escaped_q;
  end

endmodule
