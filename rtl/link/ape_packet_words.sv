// The words of a packet, header to footer, from its header's type and length.
module ape_packet_words (
  input  logic [4:0]  type_i,
  input  logic [13:0] length_i,
  output logic [10:0] words_o
);

  assign words_o = {1'b0, length_i[13:4]} + {10'd0, |length_i[3:0]} +
                   (type_i == 5'(ape_pkg::PACKET_TYPE_RAW) ? 11'd2 : 11'd3);

endmodule
