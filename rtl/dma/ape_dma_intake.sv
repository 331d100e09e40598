// Writes each packet's payload into a ring of BufferWords words, and reports at its footer whether
// the packet is intact. A packet waits at its extension until all of it has room.
module ape_dma_intake #(
  parameter int unsigned BufferWords = 4096,
  // Two bits more than an address, since a packet that waits may end a whole ring further on.
  localparam int unsigned PointerBits = $clog2(BufferWords) + 2
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,

  input  logic                   rx_valid_i,
  output logic                   rx_ready_o,
  input  logic [127:0]           rx_word_i,

  // The words before freed_i may be overwritten.
  input  logic [PointerBits-1:0] freed_i,
  output logic                   write_o,
  output logic [PointerBits-1:0] write_pointer_o,

  input  logic                   stored_full_i,
  output logic                   stored_o,
  output logic                   stored_intact_o,
  output logic [12:0]            stored_length_o,
  output logic [PointerBits-1:0] stored_end_o
);

  typedef enum logic [1:0] {
    StHeader,
    StExtension,
    StPayload,
    StFooter
  } state_e;

  state_e state_q, state_d;
  ape_pkg::header_t fixed_header;
  ape_pkg::footer_t footer, fixed_footer;
  logic [31:0] crc_q, crc_with_word, crc_with_footer;
  logic [PointerBits-1:0] words, next_pointer, needed;
  logic at_header, taken, unused_footer;

  // The end-to-end CRC takes what changes in flight as zero.
  always_comb begin
    fixed_header           = rx_word_i;
    fixed_header.channel_f = '0;
    fixed_header.hops_f    = '0;
    fixed_header.ecc_f     = '0;

    fixed_footer                 = rx_word_i;
    fixed_footer.link_sequence_f = '0;
    fixed_footer.poison_f        = '0;
  end

  assign footer        = rx_word_i;
  assign unused_footer = ^{footer, fixed_footer};
  assign at_header     = state_q == StHeader;

  ape_crc32 #(
    .Bits(128)
  ) u_word_crc (
    .state_i(at_header ? 32'hFFFFFFFF : crc_q),
    .data_i (at_header ? fixed_header : rx_word_i),
    .state_o(crc_with_word)
  );

  ape_crc32 #(
    .Bits(64)
  ) u_footer_crc (
    .state_i(crc_q),
    .data_i (64'(fixed_footer)),
    .state_o(crc_with_footer)
  );

  assign words = PointerBits'((32'(fixed_header.length_f) + ape_pkg::WORD_BYTES - 1) >> 4);

  assign next_pointer = write_pointer_o + 1'b1;
  assign needed       = stored_end_o - freed_i;
  assign rx_ready_o   = state_q != StExtension ||
                        (!stored_full_i && needed <= PointerBits'(BufferWords));
  assign taken        = rx_valid_i && rx_ready_o;

  assign write_o         = rx_valid_i && state_q == StPayload;
  assign stored_o        = rx_valid_i && state_q == StFooter;
  assign stored_intact_o = !footer.poison_f && footer.end_to_end_crc_f == ~crc_with_footer;

  always_comb begin
    unique case (state_q)
      StHeader:    state_d = StExtension;
      StExtension: state_d = StPayload;
      StPayload:   state_d = next_pointer == stored_end_o ? StFooter : StPayload;
      default:     state_d = StHeader;
    endcase
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q         <= StHeader;
      write_pointer_o <= '0;
    end else begin
      if (taken) state_q <= state_d;
      if (write_o) write_pointer_o <= next_pointer;
    end
  end

  always_ff @(posedge clk_i) begin
    if (taken) crc_q <= crc_with_word;
    if (taken && at_header) begin
      stored_length_o <= 13'(fixed_header.length_f);
      stored_end_o    <= write_pointer_o + words;
    end
  end

endmodule
