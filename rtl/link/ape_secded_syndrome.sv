// The XOR of the Hamming positions of a header's bits that are 1. With its check bits as 0, that is
// what they must be.
module ape_secded_syndrome (
  input  logic [126:0] word_i,
  output logic [6:0]   syndrome_o
);

  // Check bit k is at position 2^k, and the data bits fill the gaps in order.
  logic [127:0] by_position;
  assign by_position = {word_i[119:57], word_i[126], word_i[56:26], word_i[125], word_i[25:11],
                        word_i[124], word_i[10:4], word_i[123], word_i[3:1], word_i[122],
                        word_i[0], word_i[121:120], 1'b0};

  for (genvar k = 0; k < 7; k++) begin : gen_check
    assign syndrome_o[k] = ^(by_position & {(64 >> k){{(1 << k){1'b1}}, {(1 << k){1'b0}}}});
  end

endmodule
