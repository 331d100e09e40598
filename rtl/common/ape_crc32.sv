// Advances the CRC-32 of Ethernet and zlib over Bits bits, lowest first. The state starts as all
// ones, and the CRC is its complement.
module ape_crc32 #(
  parameter int unsigned Bits = 128
) (
  input  logic [31:0]     state_i,
  input  logic [Bits-1:0] data_i,
  output logic [31:0]     state_o
);

  localparam logic [31:0] ReflectedPolynomial = 32'hEDB88320;

  // The data bits on which one bit of the result depends. The last data bit adds the polynomial,
  // and each earlier one adds it after one more shift.
  /* verilator coverage_off */  // it runs only during elaboration
  function automatic logic [Bits-1:0] taps(input logic [4:0] result_bit);
    logic [31:0] effect;
    effect = ReflectedPolynomial;
    for (int i = Bits - 1; i >= 0; i--) begin
      taps[i] = effect[result_bit];
      effect = (effect >> 1) ^ (effect[0] ? ReflectedPolynomial : 32'h0);
    end
  endfunction
  /* verilator coverage_on */

  // With at least 32 bits of data, the state only adds to the first 32 of them.
  logic [Bits-1:0] mixed;
  assign mixed = data_i ^ Bits'(state_i);

  for (genvar b = 0; b < 32; b++) begin : gen_bit
    localparam logic [Bits-1:0] Taps = taps(b);
    assign state_o[b] = ^(mixed & Taps);
  end

endmodule
