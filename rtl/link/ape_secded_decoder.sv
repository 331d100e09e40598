// Mends one flipped bit of a header, and detects two.
module ape_secded_decoder (
  input  logic [127:0] word_i,
  output logic [127:0] word_o,
  output logic         corrected_o,
  output logic         uncorrectable_o
);

  logic [6:0]   syndrome;
  logic [127:0] at;

  ape_secded_syndrome u_syndrome (.word_i(word_i[126:0]), .syndrome_o(syndrome));

  assign corrected_o     = ^word_i;
  assign uncorrectable_o = !corrected_o && syndrome != '0;

  // From the order of positions back to that of the word. Position 0 is the parity bit.
  assign at     = 128'(corrected_o) << syndrome;
  assign word_o = word_i ^ {at[0], at[64], at[32], at[16], at[8], at[4], at[2:1],
                            at[127:65], at[63:33], at[31:17], at[15:9], at[7:5], at[3]};

endmodule
