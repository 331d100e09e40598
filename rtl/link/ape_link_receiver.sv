// Accepts packets in sequence into the buffers. After a fault it erases or poisons the packet under
// way, and passes over every frame until it is polled.
module ape_link_receiver #(
  parameter int unsigned Channels = 2,
  parameter int unsigned BufferWords = 1024
) (
  input  logic                    clk_i,
  input  logic                    rst_ni,
  input  logic                    bonded_i,
  input  logic                    phy_valid_i,
  input  logic [127:0]            phy_data_i,

  // `phy_data_i` is a control word. If it is a poll, `poll_i` comes back.
  output logic                    control_o,
  input  logic                    poll_i,
  output logic                    answer_o,
  output logic                    nak_o,
  output logic [11:0]             expected_o,
  output logic [Channels*16-1:0]  credit_o,

  output logic                    accepted_o,
  output logic                    fault_o,
  output logic                    corrected_o,
  output logic                    poisoned_o,

  output logic [Channels-1:0]     valid_o,
  output logic [Channels*128-1:0] data_o,
  input  logic [Channels-1:0]     ready_i,
  input  logic [Channels-1:0]     grant_i,
  output logic [Channels-1:0]     erase_o,
  input  logic [Channels*16-1:0]  freed_i,
  output logic                    idle_o
);

  logic         data_valid, is_header, is_footer, corrected, control, in_frame, error, reject;
  logic         deframer_idle;
  logic [127:0] data;
  logic [10:0]  packet_words;
  ape_link_deframer u_deframer (
    .clk_i, .rst_ni, .phy_valid_i, .phy_data_i,
    .data_valid_o(data_valid), .header_o(is_header), .footer_o(is_footer), .data_o(data),
    .packet_words_o(packet_words), .corrected_o(corrected), .control_o(control),
    .in_frame_o(in_frame), .error_o(error), .reject_i(reject), .idle_o(deframer_idle)
  );

  logic [Channels-1:0] named, channel_q, fits, committed, draining, buffer_idle;
  logic [10:0]         words_left_q;
  logic                awaiting_poll_q, unanswered_q, arriving_q, padding_q;

  /* verilator lint_off UNUSEDSIGNAL */
  ape_pkg::header_t header;
  ape_pkg::footer_t footer;
  /* verilator lint_on UNUSEDSIGNAL */
  logic listening, admit, bad;
  assign header    = data;
  assign footer    = data;
  assign named     = Channels'(1) << header.channel_f;
  assign listening = bonded_i && !awaiting_poll_q;
  assign admit     = listening && is_header && (named & fits) != '0 && draining == '0;
  assign reject    = (listening && is_header && !admit) ||
                     (arriving_q && is_footer && footer.link_sequence_f != expected_o);

  assign control_o   = bonded_i && control;
  assign fault_o     = bonded_i && (reject || (error && (listening || !in_frame)));
  assign bad         = arriving_q && (fault_o || !bonded_i);
  assign accepted_o  = arriving_q && is_footer && !bad;
  assign corrected_o = listening && is_header && corrected;
  assign poisoned_o  = bad && (channel_q & committed) != '0;

  // A copy that is on its way out is padded with zeros, from the word that was at fault.
  ape_pkg::footer_t written;
  logic             pad, write;
  assign pad   = poisoned_o || padding_q;
  assign write = admit || pad || (arriving_q && data_valid && !bad);
  always_comb begin
    written = pad ? '0 : data;
    if (pad && words_left_q == 11'd1) written.poison_f = 1'b1;
  end

  for (genvar c = 0; c < Channels; c++) begin : gen_channel
    ape_link_buffer #(.Words(BufferWords)) u_buffer (
      .clk_i, .rst_ni,
      .packet_words_i(packet_words), .fits_o(fits[c]), .header_i(admit && named[c]),
      .write_i(write && (admit ? named[c] : channel_q[c])), .data_i(written),
      .bad_i(bad && channel_q[c]), .committed_o(committed[c]), .draining_o(draining[c]),
      .credit_o(credit_o[c*16+:16]),
      .valid_o(valid_o[c]), .data_o(data_o[c*128+:128]), .ready_i(ready_i[c]),
      .grant_i(grant_i[c]), .erase_o(erase_o[c]), .freed_i(freed_i[c*16+:16]),
      .idle_o(buffer_idle[c])
    );
  end

  // The replay reuses the bad copy's space, so a poll is answered only once that has left. A far
  // end that is polling ignores a NAK, so one follows the answer if a fault has come meanwhile.
  logic polled;
  assign polled   = bonded_i && (poll_i || unanswered_q);
  assign answer_o = polled && draining == '0;
  assign nak_o    = fault_o || (answer_o && awaiting_poll_q && !poll_i);

  always_ff @(posedge clk_i) begin
    if (admit) channel_q <= named;
    if (write) words_left_q <= (admit ? packet_words : words_left_q) - 11'd1;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      awaiting_poll_q <= 1'b1;
      unanswered_q    <= 1'b0;
      arriving_q      <= 1'b0;
      padding_q       <= 1'b0;
      expected_o      <= '0;
    end else begin
      awaiting_poll_q <= !bonded_i || fault_o || (awaiting_poll_q && !poll_i);
      unanswered_q    <= polled && !answer_o;
      arriving_q      <= admit || (arriving_q && !bad && !is_footer);
      padding_q       <= pad && words_left_q != 11'd1;
      expected_o      <= expected_o + 12'(accepted_o);
    end
  end

  assign idle_o = deframer_idle && &buffer_idle && !padding_q && !answer_o &&
                  (bonded_i || (awaiting_poll_q && !unanswered_q));

endmodule
