// Turns each job into a packet, in order: its header and extension, the bytes that it names, and a
// footer with the end-to-end CRC, which is poisoned if a read failed. Reads run ahead for up to
// Packets jobs, and packets follow each other without a gap.
module ape_dma_packetizer #(
  parameter int unsigned Packets    = 128,
  parameter int unsigned BurstBytes = 4096
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  output logic         idle_o,

  input  logic         job_valid_i,
  output logic         job_ready_o,
  input  logic [127:0] job_header_i,
  input  logic [127:0] job_extension_i,
  input  logic [63:0]  job_first_address_i,
  input  logic [12:0]  job_first_length_i,
  input  logic [63:0]  job_second_address_i,
  input  logic         job_peer_i,

  output logic         request_valid_o,
  input  logic         request_ready_i,
  output logic [63:0]  request_address_o,
  output logic [7:0]   request_last_beat_o,
  output logic [3:0]   request_last_lane_o,
  output logic         request_peer_o,

  input  logic         beat_valid_i,
  output logic         beat_ready_o,
  input  logic [127:0] beat_i,
  input  logic         beat_failed_i,

  output logic         tx_valid_o,
  input  logic         tx_ready_i,
  output logic [127:0] tx_word_o
);

  typedef enum logic [1:0] {
    StHeader,
    StExtension,
    StPayload,
    StFooter
  } state_e;

  //////////////
  // Requests //
  //////////////

  ape_pkg::header_t job_header;
  logic job_taken, request_taken, splitter_ready, queue_full;
  logic unused_header, unused_last_request;

  assign job_header    = job_header_i;
  assign unused_header = ^job_header;
  assign job_ready_o   = splitter_ready && !queue_full;
  assign job_taken     = job_valid_i && job_ready_o;
  assign request_taken = request_valid_o && request_ready_i;

  ape_dma_splitter #(
    .BurstBytes(BurstBytes)
  ) u_splitter (
    .clk_i,
    .rst_ni,
    .start_i         (job_taken),
    .ready_o         (splitter_ready),
    .length_i        (13'(job_header.length_f)),
    .first_address_i (job_first_address_i),
    .first_length_i  (job_first_length_i),
    .second_address_i(job_second_address_i),
    .valid_o         (request_valid_o),
    .next_i          (request_taken),
    .address_o       (request_address_o),
    .last_beat_o     (request_last_beat_o),
    .last_lane_o     (request_last_lane_o),
    .last_o          (unused_last_request)
  );

  always_ff @(posedge clk_i) begin
    if (job_taken) request_peer_o <= job_peer_i;
  end

  /////////////
  // Framing //
  /////////////

  state_e state_q, state_d;
  ape_pkg::header_t header;
  logic [127:0] extension, payload, word_d, word_q;
  logic [12:0] first_length;
  logic [3:0] first_lane, second_lane;
  logic queued, queue_idle, payload_valid, payload_last;
  logic word_valid, word_ready, word_taken, beat_taken, footer_taken;
  logic failed_q, is_footer_q, poison_q;

  ape_dma_fifo #(
    .Width(2 * 128 + 13 + 2 * 4),
    .Depth(Packets)
  ) u_queue (
    .clk_i,
    .rst_ni,
    .push_i(job_taken),
    .data_i({
      job_header_i,
      job_extension_i,
      job_first_length_i,
      job_first_address_i[3:0],
      job_second_address_i[3:0]
    }),
    .full_o(queue_full),
    .pop_i(footer_taken),
    .valid_o(queued),
    .data_o({header, extension, first_length, first_lane, second_lane}),
    .idle_o(queue_idle)
  );

  ape_dma_gather u_gather (
    .clk_i,
    .rst_ni,
    .enable_i      (queued && state_q != StFooter),
    .length_i      (13'(header.length_f)),
    .first_length_i(first_length),
    .first_lane_i  (first_lane),
    .second_lane_i (second_lane),
    .beat_valid_i,
    .beat_ready_o,
    .beat_i,
    .word_valid_o  (payload_valid),
    .word_ready_i  (word_ready && state_q == StPayload),
    .word_o        (payload),
    .word_last_o   (payload_last)
  );

  always_comb begin
    word_valid = queued;
    word_d     = payload;
    unique case (state_q)
      StHeader: begin
        word_d  = header;
        state_d = StExtension;
      end
      StExtension: begin
        word_d  = extension;
        state_d = StPayload;
      end
      StPayload: begin
        word_valid = payload_valid;
        state_d    = payload_last ? StFooter : StPayload;
      end
      default: state_d = StHeader;
    endcase
  end

  assign word_ready   = !tx_valid_o || tx_ready_i;
  assign word_taken   = word_valid && word_ready;
  assign beat_taken   = beat_valid_i && beat_ready_o;
  assign footer_taken = word_taken && state_q == StFooter;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q    <= StHeader;
      failed_q   <= 1'b0;
      tx_valid_o <= 1'b0;
    end else begin
      if (word_taken) state_q <= state_d;
      if (footer_taken) failed_q <= 1'b0;
      else if (beat_taken && beat_failed_i) failed_q <= 1'b1;
      if (word_ready) tx_valid_o <= word_valid;
    end
  end

  always_ff @(posedge clk_i) begin
    if (word_taken) begin
      word_q      <= word_d;
      is_footer_q <= state_q == StFooter;
      poison_q    <= failed_q;
    end
  end

  ////////////
  // Footer //
  ////////////

  // The CRC follows the output register, so that it is not in series with the realignment.
  ape_pkg::footer_t footer;
  logic [31:0] crc_q, crc_with_word, crc_with_footer;
  logic tx_taken;

  ape_crc32 #(
    .Bits(128)
  ) u_word_crc (
    .state_i(crc_q),
    .data_i (word_q),
    .state_o(crc_with_word)
  );

  // The endpoint fills in the source and the sequence number later, and adjusts the CRC.
  ape_crc32 #(
    .Bits(64)
  ) u_footer_crc (
    .state_i(crc_q),
    .data_i (64'h0),
    .state_o(crc_with_footer)
  );

  always_comb begin
    footer                  = '0;
    footer.poison_f         = poison_q;
    footer.end_to_end_crc_f = ~crc_with_footer;
  end

  assign tx_word_o = is_footer_q ? footer : word_q;
  assign tx_taken  = tx_valid_o && tx_ready_i;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) crc_q <= '1;
    else if (tx_taken) crc_q <= is_footer_q ? '1 : crc_with_word;
  end

  assign idle_o = queue_idle && !(request_taken || beat_taken || word_taken || tx_taken);

endmodule
