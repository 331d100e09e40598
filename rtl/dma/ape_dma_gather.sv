// Packs the read beats of one or two segments, of any alignment, into payload words padded with
// zeros. A beat that completes no word is taken without waiting for word_ready_i, so an unaligned
// start costs no cycle.
module ape_dma_gather (
  input  logic         clk_i,
  input  logic         rst_ni,

  // These hold until the last word has been taken.
  input  logic         enable_i,
  input  logic [12:0]  length_i,
  input  logic [12:0]  first_length_i,
  input  logic [3:0]   first_lane_i,
  input  logic [3:0]   second_lane_i,

  input  logic         beat_valid_i,
  output logic         beat_ready_o,
  input  logic [127:0] beat_i,

  // Ready only while enabled.
  output logic         word_valid_o,
  input  logic         word_ready_i,
  output logic [127:0] word_o,
  output logic         word_last_o
);

  localparam logic [4:0] WordBytes = 5'(ape_pkg::WORD_BYTES);

  logic [12:0] taken_q, taken_d;
  logic [127:0] held_q;  // the bytes taken of the word under way

  logic [12:0] segment_left;
  logic [3:0] lane, held_bytes, rotation;
  logic [4:0] offered, bytes, filled;
  logic [127:0] rotated, beyond_held, beyond_filled;
  logic spilled, overflows, ends, emits;

  always_comb begin
    if (taken_q == '0) lane = first_lane_i;
    else if (taken_q == first_length_i) lane = second_lane_i;
    else lane = '0;
  end

  assign segment_left = (taken_q < first_length_i ? first_length_i : length_i) - taken_q;
  assign offered      = WordBytes - 5'(lane);
  assign bytes        = segment_left < 13'(offered) ? segment_left[4:0] : offered;
  assign taken_d      = taken_q + 13'(bytes);
  assign held_bytes   = taken_q[3:0];
  assign filled       = 5'(held_bytes) + bytes;

  // The last beat has overflowed, and what is held makes the last word.
  assign spilled   = taken_q == length_i;
  assign overflows = filled > WordBytes;
  assign ends      = taken_d == length_i;
  assign emits     = filled >= WordBytes || ends;

  assign rotation      = lane - held_bytes;
  assign rotated       = 128'({beat_i, beat_i} >> {rotation, 3'b000});
  assign beyond_held   = {128{1'b1}} << {held_bytes, 3'b000};
  assign beyond_filled = {128{1'b1}} << {filled, 3'b000};

  assign word_o       = ((held_q & ~beyond_held) | (rotated & beyond_held)) & ~beyond_filled;
  assign word_valid_o = emits && (spilled || beat_valid_i);
  assign word_last_o  = ends && !overflows;
  assign beat_ready_o = enable_i && !spilled && (!emits || word_ready_i);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) taken_q <= '0;
    else if (word_valid_o && word_ready_i && word_last_o) taken_q <= '0;
    else if (beat_valid_i && beat_ready_o) taken_q <= taken_d;
  end

  always_ff @(posedge clk_i) begin
    if (beat_valid_i && beat_ready_o) held_q <= emits ? rotated : word_o;
  end

endmodule
