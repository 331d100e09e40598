// Cuts the one or two segments of a payload into bursts of 16-byte beats, one burst per cycle. The
// bursts cover exactly those bytes, in order, and none crosses a multiple of BurstBytes.
module ape_dma_splitter #(
  parameter int unsigned BurstBytes = 4096  // a power of two from 16 to 4096
) (
  input  logic        clk_i,
  input  logic        rst_ni,

  // Only while ready_o. The first segment is not empty; the second has the rest of the length.
  input  logic        start_i,
  output logic        ready_o,
  input  logic [12:0] length_i,
  input  logic [63:0] first_address_i,
  input  logic [12:0] first_length_i,
  input  logic [63:0] second_address_i,

  // The burst stays until next_i, which comes only while valid_o.
  output logic        valid_o,
  input  logic        next_i,
  output logic [63:0] address_o,
  output logic [7:0]  last_beat_o,
  output logic [3:0]  last_lane_o,
  output logic        last_o
);

  localparam int unsigned OffsetBits = $clog2(BurstBytes);

  logic [63:0] second_address_q;
  logic [12:0] left_q, second_length_q;
  logic [12:0] room, bytes;
  logic ends_segment;

  assign room         = 13'(BurstBytes) - 13'(address_o[OffsetBits-1:0]);
  assign ends_segment = left_q <= room;
  assign bytes        = ends_segment ? left_q : room;
  assign last_o       = ends_segment && second_length_q == '0;
  assign ready_o      = !valid_o || (next_i && last_o);

  assign {last_beat_o, last_lane_o} = 12'(13'(address_o[3:0]) + bytes - 13'd1);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) valid_o <= 1'b0;
    else if (ready_o) valid_o <= start_i;
  end

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      address_o        <= first_address_i;
      left_q           <= first_length_i;
      second_address_q <= second_address_i;
      second_length_q  <= length_i - first_length_i;
    end else if (next_i && ends_segment) begin
      address_o       <= second_address_q;
      left_q          <= second_length_q;
      second_length_q <= '0;
    end else if (next_i) begin
      address_o <= address_o + 64'(room);
      left_q    <= left_q - room;
    end
  end

endmodule
