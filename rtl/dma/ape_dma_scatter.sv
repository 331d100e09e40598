// Spreads payload words over the write beats of bursts of any alignment, one beat per cycle, with a
// strobe for exactly the bytes of each burst.
module ape_dma_scatter (
  input  logic         clk_i,
  input  logic         rst_ni,

  // From the cycle after start_i, word_i is the first word of a payload. It is the next one from
  // the cycle after word_next_o.
  input  logic         start_i,
  input  logic [127:0] word_i,
  output logic         word_next_o,

  // These hold until the burst's last beat has been taken.
  input  logic [3:0]   first_lane_i,
  input  logic [7:0]   last_beat_i,
  input  logic [3:0]   last_lane_i,

  input  logic         beat_taken_i,
  output logic [127:0] beat_o,
  output logic [15:0]  beat_strobe_o,
  output logic         beat_last_o
);

  logic [7:0] beat_q;
  logic [127:0] held_q;  // the word before word_i
  logic [3:0] used_q, used_d;  // the last byte of it that has gone out

  logic [3:0] low_lane, high_lane, rotation;
  logic [4:0] bytes;
  logic [127:0] unspent, window;
  logic reaches_word;

  assign beat_last_o   = beat_q == last_beat_i;
  assign low_lane      = beat_q == '0 ? first_lane_i : 4'h0;
  assign high_lane     = beat_last_o ? last_lane_i : 4'hF;
  assign bytes         = 5'(high_lane) - 5'(low_lane) + 5'd1;
  assign beat_strobe_o = (16'hFFFF << low_lane) & (16'hFFFF >> ~high_lane);

  assign {reaches_word, used_d} = 5'(used_q) + bytes;
  assign word_next_o = beat_taken_i && reaches_word;

  // The next 16 bytes of the payload, each in the lane that it has in its word.
  assign unspent  = {{120{1'b1}}, 8'h00} << {used_q, 3'b000};
  assign window   = (held_q & unspent) | (word_i & ~unspent);
  assign rotation = used_q + 4'd1 - low_lane;
  assign beat_o   = 128'({window, window} >> {rotation, 3'b000});

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) beat_q <= '0;
    else if (beat_taken_i) beat_q <= beat_last_o ? '0 : beat_q + 8'd1;
  end

  always_ff @(posedge clk_i) begin
    if (start_i) used_q <= 4'hF;
    else if (beat_taken_i) used_q <= used_d;
    if (word_next_o) held_q <= word_i;
  end

endmodule
