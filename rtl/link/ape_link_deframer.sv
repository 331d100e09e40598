// Turns the words of the incoming wire into packet words and control words, in the same cycle.
// After an error it trusts nothing until the wire has been idle.
module ape_link_deframer (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic         phy_valid_i,
  input  logic [127:0] phy_data_i,

  // A word of a packet, with a header mended. A footer is shown even if its CRC is an error.
  output logic         data_valid_o,
  output logic         header_o,
  output logic         footer_o,
  output logic [127:0] data_o,
  // These two go with a header.
  output logic [10:0]  packet_words_o,
  output logic         corrected_o,
  // `phy_data_i` is a control word with a good CRC.
  output logic         control_o,

  output logic         in_frame_o,
  output logic         error_o,
  // The receiver finds fault with this word.
  input  logic         reject_i,
  output logic         idle_o
);

  typedef enum logic [2:0] {Between, Announced, Header, Body, Discarding} state_e;

  state_e      state_d, state_q;
  logic [10:0] words_left_q;
  logic [31:0] crc_d, crc_q, seal;

  /* verilator lint_off UNUSEDSIGNAL */
  ape_pkg::header_t header;
  /* verilator lint_on UNUSEDSIGNAL */
  logic unstuffed, bad_escape, uncorrectable, bad_header, sealed;
  assign in_frame_o = state_q == Header || state_q == Body;
  ape_unstuffer u_unstuffer (
    .clk_i, .rst_ni,
    .valid_i(phy_valid_i && in_frame_o), .word_i(phy_data_i),
    .data_o(unstuffed), .error_o(bad_escape)
  );
  ape_secded_decoder u_secded (
    .word_i(phy_data_i), .word_o(header), .corrected_o, .uncorrectable_o(uncorrectable)
  );
  ape_packet_words u_size (
    .type_i(header.type_f), .length_i(header.length_f), .words_o(packet_words_o)
  );
  assign bad_header     = state_q == Header &&
                          (uncorrectable || 32'(header.length_f) > ape_pkg::MAX_PAYLOAD);
  assign data_valid_o   = unstuffed && !bad_header;
  assign data_o         = state_q == Header ? header : phy_data_i;
  assign header_o       = data_valid_o && state_q == Header;
  assign footer_o       = data_valid_o && state_q == Body && words_left_q == 11'd1;

  ape_crc32 #(.Bits(128)) u_data_crc (.state_i(crc_q), .data_i(data_o), .state_o(crc_d));
  ape_crc32 #(.Bits(96)) u_last_crc (.state_i(crc_q), .data_i(phy_data_i[95:0]), .state_o(seal));
  assign sealed = phy_data_i[127:96] == ~seal;

  logic start;
  assign start     = phy_data_i == {2{ape_pkg::START}};
  assign control_o = phy_valid_i && state_q == Announced && sealed;

  always_comb begin
    unique case (state_q)
      Between:    error_o = phy_valid_i && phy_data_i != {2{ape_pkg::MAGIC}};
      Announced:  error_o = !phy_valid_i || !(start || sealed);
      Discarding: error_o = 1'b0;
      default:    error_o = !phy_valid_i || bad_escape || (unstuffed && bad_header) ||
                            (footer_o && !sealed);
    endcase
  end

  always_comb begin
    state_d = state_q;
    if (!phy_valid_i) state_d = Between;
    else if (error_o || reject_i) state_d = Discarding;
    else if (control_o || footer_o) state_d = Between;
    else if (state_q == Between) state_d = Announced;
    else if (state_q == Announced) state_d = Header;
    else if (header_o) state_d = Body;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) state_q <= Between;
    else state_q <= state_d;
  end

  always_ff @(posedge clk_i) begin
    if (!in_frame_o) begin
      crc_q <= '1;
    end else if (data_valid_o) begin
      crc_q        <= crc_d;
      words_left_q <= (header_o ? packet_words_o : words_left_q) - 11'd1;
    end
  end

  assign idle_o = state_q == Between && !phy_valid_i;

endmodule
