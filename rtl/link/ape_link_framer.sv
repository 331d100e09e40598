// Owns the outgoing wire: chooses among a new packet, a replay and a control word, and frames it.
// MAGIC goes in the very cycle of the choice, so the link adds no delay of its own.
module ape_link_framer (
  input  logic         clk_i,
  input  logic         rst_ni,

  // A control word without its CRC. An urgent one follows an idle cycle.
  input  logic         control_due_i,
  input  logic         control_urgent_i,
  input  logic [95:0]  control_i,
  output logic         control_taken_o,
  output logic         poll_ends_o,

  // The words of a frame come from the replay buffer if `replay_o`, and else from the router. A new
  // packet whose next word is late is cut short, and the far end will ask for it again.
  input  logic         new_due_i,
  input  logic         replay_due_i,
  input  logic [11:0]  sequence_i,
  output logic         frame_starts_o,
  output logic         in_frame_o,
  output logic         frame_ends_o,
  output logic         replay_o,
  input  logic         word_valid_i,
  input  logic [127:0] word_i,
  output logic         word_ready_o,

  output logic         phy_valid_o,
  output logic [127:0] phy_data_o,
  output logic         stuffed_o,
  output logic         idle_o
);

  typedef enum logic [2:0] {Free, Announce, Control, Start, Header, Body} state_e;

  state_e      state_d, state_q;
  logic [95:0] control_q;
  logic [11:0] sequence_q;
  logic [10:0] words_left_q;
  logic [31:0] crc_q;
  logic        replay_q, wire_was_busy_q, frame_just_ended_q, replay_has_turn_q;

  // The choice. A control word gets the slot after a frame, and a new packet every other slot.
  logic free, new_wins, replay_wins, needs_gap;
  assign free            = state_q == Free;
  assign new_wins        = new_due_i && !(frame_just_ended_q && control_due_i);
  assign replay_wins     = replay_due_i && !control_urgent_i &&
                           (replay_has_turn_q || !control_due_i);
  assign frame_starts_o  = free && (new_wins || replay_wins);
  assign control_taken_o = free && control_due_i && !frame_starts_o;
  assign needs_gap       = control_urgent_i && wire_was_busy_q;
  assign replay_o        = free ? replay_wins : replay_q;

  // The fields that each hop fills in. They are only partly read.
  /* verilator lint_off UNUSEDSIGNAL */
  ape_pkg::header_t  given, counted;
  ape_pkg::footer_t  footer;
  ape_pkg::control_t control;
  /* verilator lint_on UNUSEDSIGNAL */
  logic [6:0]   check_bits;
  logic [126:0] checked;
  logic [10:0]  packet_words;
  assign given   = word_i;
  assign control = {32'd0, control_q};
  always_comb begin
    counted        = word_i;
    counted.hops_f = given.hops_f + {9'd0, ~&given.hops_f};
    counted.ecc_f  = '0;
    footer                 = word_i;
    footer.link_sequence_f = sequence_q;
  end
  ape_secded_syndrome u_check_bits (.word_i(counted[126:0]), .syndrome_o(check_bits));
  ape_packet_words u_size (
    .type_i(given.type_f), .length_i(given.length_f), .words_o(packet_words)
  );
  assign checked = {check_bits, counted[119:0]};

  // Footers and control words both end in a CRC.
  logic [127:0] data;
  logic [95:0]  unsealed;
  logic [31:0]  crc_d, seal;
  assign data     = state_q == Header ? {^checked, checked} : word_i;
  assign unsealed = state_q == Control ? control_q : footer[95:0];
  ape_crc32 #(.Bits(128)) u_data_crc (.state_i(crc_q), .data_i(data), .state_o(crc_d));
  ape_crc32 #(.Bits(96)) u_last_crc (.state_i(crc_q), .data_i(unsealed), .state_o(seal));

  logic wants_word, has_word, last, stuffer_ready;
  assign wants_word = state_q == Header || state_q == Body;
  assign has_word   = wants_word && word_valid_i;
  assign last       = state_q == Body && words_left_q == 11'd1;
  ape_stuffer u_stuffer (
    .clk_i, .rst_ni, .valid_i(has_word), .word_i(data), .ready_o(stuffer_ready)
  );
  assign word_ready_o = wants_word && stuffer_ready;
  assign stuffed_o    = has_word && !stuffer_ready;
  assign in_frame_o   = state_q == Start || wants_word;
  assign frame_ends_o = wants_word && (!word_valid_i || last);
  assign poll_ends_o  = state_q == Control && control.kind_f == 4'(ape_pkg::CONTROL_KIND_POLL);

  always_comb begin
    state_d     = Free;
    phy_valid_o = 1'b1;
    phy_data_o  = {2{ape_pkg::MAGIC}};
    unique case (state_q)
      Free: begin
        phy_valid_o = frame_starts_o || (control_taken_o && !needs_gap);
        if (frame_starts_o) state_d = Start;
        if (control_taken_o) state_d = needs_gap ? Announce : Control;
      end
      Announce: state_d = Control;
      Control:  phy_data_o = {~seal, unsealed};
      Start: begin
        phy_data_o = {2{ape_pkg::START}};
        state_d    = Header;
      end
      default: begin
        phy_valid_o = word_valid_i;
        phy_data_o  = last ? {~seal, unsealed} : data;
        if (!frame_ends_o) state_d = Body;
      end
    endcase
    // Nothing reads the data while the wire is idle, but a waveform is clearer without it.
    if (!phy_valid_o) phy_data_o = '0;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q            <= Free;
      wire_was_busy_q    <= 1'b0;
      frame_just_ended_q <= 1'b0;
      replay_has_turn_q  <= 1'b0;
    end else begin
      state_q            <= state_d;
      wire_was_busy_q    <= phy_valid_o;
      frame_just_ended_q <= frame_ends_o;
      if (control_taken_o || frame_starts_o) replay_has_turn_q <= control_taken_o;
    end
  end

  always_ff @(posedge clk_i) begin
    if (control_taken_o) control_q <= control_i;
    if (free) begin
      replay_q   <= replay_wins;
      sequence_q <= sequence_i;
      crc_q      <= '1;
    end else if (word_ready_o) begin
      crc_q        <= crc_d;
      words_left_q <= (state_q == Header ? packet_words : words_left_q) - 11'd1;
    end
  end

  assign idle_o = state_d == Free && free && !wire_was_busy_q && !frame_just_ended_q;

endmodule
