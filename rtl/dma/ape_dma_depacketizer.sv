// Stores arriving packets, and writes or drops each as its command says, in order. No byte of a
// packet reaches the bus before its footer has shown it intact, and each packet gets one status.
module ape_dma_depacketizer #(
  parameter int unsigned Packets     = 128,
  parameter int unsigned BufferWords = 4096,
  parameter int unsigned BurstBytes  = 4096
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  output logic         idle_o,

  input  logic         rx_valid_i,
  output logic         rx_ready_o,
  input  logic [127:0] rx_word_i,

  input  logic         place_valid_i,
  output logic         place_ready_o,
  input  logic         place_drop_i,
  input  logic [63:0]  place_first_address_i,
  input  logic [12:0]  place_first_length_i,
  input  logic [63:0]  place_second_address_i,

  output logic         request_valid_o,
  input  logic         request_ready_i,
  output logic [63:0]  request_address_o,
  output logic [7:0]   request_last_beat_o,

  output logic         beat_valid_o,
  input  logic         beat_ready_i,
  output logic [127:0] beat_o,
  output logic [15:0]  beat_strobe_o,
  output logic         beat_last_o,

  input  logic         response_valid_i,
  output logic         response_ready_o,
  input  logic         response_failed_i,

  output logic         status_valid_o,
  input  logic         status_ready_i,
  output logic         status_corrupt_o,
  output logic         status_bus_error_o
);

  localparam int unsigned AddrBits = $clog2(BufferWords);
  localparam int unsigned PointerBits = AddrBits + 2;

  /////////////
  // Storing //
  /////////////

  logic [PointerBits-1:0] write_pointer, arrived_end, stored_end, end_q, freed_q;
  logic [AddrBits-1:0] read_address_q, read_address_d;
  logic [12:0] arrived_length, stored_length;
  logic [127:0] word;
  logic write, arrived, arrived_intact, stored, stored_intact, stored_full, stored_idle;
  logic placed, word_next, unused_write_pointer;

  ape_dma_intake #(
    .BufferWords(BufferWords)
  ) u_intake (
    .clk_i,
    .rst_ni,
    .rx_valid_i,
    .rx_ready_o,
    .rx_word_i,
    .freed_i        (freed_q),
    .write_o        (write),
    .write_pointer_o(write_pointer),
    .stored_full_i  (stored_full),
    .stored_o       (arrived),
    .stored_intact_o(arrived_intact),
    .stored_length_o(arrived_length),
    .stored_end_o   (arrived_end)
  );

  ape_dma_fifo #(
    .Width(1 + 13 + PointerBits),
    .Depth(Packets)
  ) u_stored (
    .clk_i,
    .rst_ni,
    .push_i (arrived),
    .data_i ({arrived_intact, arrived_length, arrived_end}),
    .full_o (stored_full),
    .pop_i  (placed),
    .valid_o(stored),
    .data_o ({stored_intact, stored_length, stored_end}),
    .idle_o (stored_idle)
  );

  // A packet starts where the one before it ends.
  assign read_address_d       = placed ? end_q[AddrBits-1:0] : read_address_q + 1'b1;
  assign unused_write_pointer = ^write_pointer;

  ape_ram #(
    .Width   (128),
    .AddrBits(AddrBits)
  ) u_buffer (
    .clk_i,
    .write_i     (write),
    .write_addr_i(write_pointer[AddrBits-1:0]),
    .write_data_i(rx_word_i),
    .read_i      (placed || word_next),
    .read_addr_i (read_address_d),
    .read_data_o (word)
  );

  /////////////
  // Writing //
  /////////////

  logic [3:0] last_lane;
  logic skips, splitter_ready, burst_valid, burst_last, burst_open, burst_done;
  logic request_taken, beat_taken, turn_done, turn_last, responder_full, responder_idle;
  logic skipping_q, corrupt_q, request_sent_q, beats_sent_q, request_sent, beats_sent;

  assign skips         = place_drop_i || !stored_intact;
  assign place_ready_o = stored && splitter_ready && !(skipping_q && responder_full);
  assign placed        = place_valid_i && place_ready_o;

  ape_dma_splitter #(
    .BurstBytes(BurstBytes)
  ) u_splitter (
    .clk_i,
    .rst_ni,
    .start_i         (placed && !skips),
    .ready_o         (splitter_ready),
    .length_i        (stored_length),
    .first_address_i (place_first_address_i),
    .first_length_i  (place_first_length_i),
    .second_address_i(place_second_address_i),
    .valid_o         (burst_valid),
    .next_i          (burst_done),
    .address_o       (request_address_o),
    .last_beat_o     (request_last_beat_o),
    .last_lane_o     (last_lane),
    .last_o          (burst_last)
  );

  ape_dma_scatter u_scatter (
    .clk_i,
    .rst_ni,
    .start_i     (placed),
    .word_i      (word),
    .word_next_o (word_next),
    .first_lane_i(request_address_o[3:0]),
    .last_beat_i (request_last_beat_o),
    .last_lane_i (last_lane),
    .beat_taken_i(beat_taken),
    .beat_o,
    .beat_strobe_o,
    .beat_last_o
  );

  // The responder fills only as a turn ends, so a burst that has opened stays open. Its address and
  // its data do not wait for each other, as AXI demands.
  assign burst_open      = burst_valid && !responder_full;
  assign request_valid_o = burst_open && !request_sent_q;
  assign beat_valid_o    = burst_open && !beats_sent_q;
  assign request_taken   = request_valid_o && request_ready_i;
  assign beat_taken      = beat_valid_o && beat_ready_i;
  assign request_sent    = request_sent_q || request_taken;
  assign beats_sent      = beats_sent_q || (beat_taken && beat_last_o);
  assign burst_done      = request_sent && beats_sent;
  assign turn_done       = burst_done || (skipping_q && !responder_full);
  assign turn_last       = skipping_q || burst_last;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      request_sent_q <= 1'b0;
      beats_sent_q   <= 1'b0;
      skipping_q     <= 1'b0;
      end_q          <= '0;
      freed_q        <= '0;
    end else begin
      request_sent_q <= request_sent && !burst_done;
      beats_sent_q   <= beats_sent && !burst_done;
      if (placed) skipping_q <= skips;
      else if (turn_done) skipping_q <= 1'b0;
      if (placed) end_q <= stored_end;
      if (turn_done && turn_last) freed_q <= end_q;
    end
  end

  always_ff @(posedge clk_i) begin
    if (placed) corrupt_q <= !stored_intact;
    if (placed || word_next) read_address_q <= read_address_d;
  end

  ape_dma_responder #(
    .Depth(Packets)
  ) u_responder (
    .clk_i,
    .rst_ni,
    .idle_o        (responder_idle),
    .turn_i        (turn_done),
    .turn_skipped_i(skipping_q),
    .turn_corrupt_i(corrupt_q),
    .turn_last_i   (turn_last),
    .full_o        (responder_full),
    .response_valid_i,
    .response_ready_o,
    .response_failed_i,
    .status_valid_o,
    .status_ready_i,
    .status_corrupt_o,
    .status_bus_error_o
  );

  assign idle_o = stored_idle && responder_idle &&
                  !((rx_valid_i && rx_ready_o) || request_taken || beat_taken);

endmodule
