// Keeps each packet from the router until it is acknowledged, and feeds the framer.
//
// A packet normally passes straight through to the framer as it is stored. One that comes while
// the link cannot send is only stored, so that the router is always freed, and goes as a replay.
module ape_link_replay #(
  parameter int unsigned Words = 2048
) (
  input  logic         clk_i,
  input  logic         rst_ni,

  input  logic         valid_i,
  input  logic [127:0] data_i,
  output logic         ready_o,
  // A header is taken, and its packet has this many words.
  output logic         admitted_o,
  output logic [10:0]  admitted_words_o,
  // The size of packet that could go now.
  output logic [23:0]  room_o,

  input  logic         running_i,
  input  logic         ack_valid_i,
  input  logic [11:0]  ack_i,
  // Go back to the oldest packet that is left after this cycle's ack.
  input  logic         rewind_i,
  output logic         released_o,
  // After this cycle's ack, no packet is left.
  output logic         empty_o,
  // A packet that has been on the wire is left.
  output logic         awaits_ack_o,

  output logic         new_due_o,
  output logic         replay_due_o,
  output logic [11:0]  sequence_o,
  input  logic         frame_starts_i,
  input  logic         in_frame_i,
  input  logic         replay_i,
  output logic         word_valid_o,
  output logic [127:0] word_o,
  input  logic         word_ready_i
);

  localparam int unsigned AddrBits = $clog2(Words);
  // A packet has at least two words, and at most half of the sequence numbers are in use.
  localparam int unsigned SlotBits = AddrBits > 12 ? 11 : AddrBits - 1;
  localparam logic [11:0] MostUnacked = 12'd2047;

  logic [11:0]         oldest_d, oldest_q, to_send_q, to_admit_q;
  logic [AddrBits:0]   oldest_ptr_d, oldest_ptr_q, write_ptr_q;
  logic [AddrBits-1:0] read_ptr_d, read_ptr_q;
  logic [10:0]         words_left_q;
  logic [AddrBits:0]   ends_q[2**SlotBits];

  // From the router.
  /* verilator lint_off UNUSEDSIGNAL */
  ape_pkg::header_t header;
  /* verilator lint_on UNUSEDSIGNAL */
  logic between, passing, open, taken;
  assign header           = data_i;
  assign between          = words_left_q == '0;
  assign passing          = in_frame_i && !replay_i;
  assign open             = running_i && to_send_q == to_admit_q;
  assign ready_o          = passing ? word_ready_i : !(between && open);
  assign taken            = valid_i && ready_o;
  assign admitted_o       = taken && between;
  ape_packet_words u_size (
    .type_i(header.type_f), .length_i(header.length_f), .words_o(admitted_words_o)
  );

  logic [AddrBits:0] held;
  logic [11:0]       unacked;
  assign held    = write_ptr_q - oldest_ptr_q;
  assign unacked = to_admit_q - oldest_q;
  assign room_o  = open && unacked != MostUnacked ? 24'(Words) - 24'(held) : '0;

  // Acks. One that names no packet in flight is ignored.
  logic [11:0]         passed;
  logic [SlotBits-1:0] last_released;
  assign passed        = ack_i - oldest_q;
  assign last_released = SlotBits'(ack_i - 12'd1);
  assign released_o    = ack_valid_i && passed != '0 && passed <= unacked;
  assign oldest_d      = released_o ? ack_i : oldest_q;
  assign oldest_ptr_d  = released_o ? ends_q[last_released] : oldest_ptr_q;
  assign empty_o       = oldest_d == to_admit_q;
  assign awaits_ack_o  = oldest_q != to_send_q;

  // To the framer. A replay waits while a packet is being stored, lest it overtake that.
  logic [127:0] stored;
  assign new_due_o    = open && between && valid_i;
  assign replay_due_o = running_i && between && !open;
  assign sequence_o   = to_send_q;
  assign word_valid_o = replay_i || valid_i;
  assign word_o       = replay_i ? stored : data_i;
  assign read_ptr_d   = rewind_i ? oldest_ptr_d[AddrBits-1:0]
                                 : read_ptr_q + AddrBits'(replay_i && word_ready_i);

  ape_ram #(.Width(128), .AddrBits(AddrBits)) u_ram (
    .clk_i,
    .write_i(taken), .write_addr_i(write_ptr_q[AddrBits-1:0]), .write_data_i(data_i),
    .read_i(in_frame_i && replay_i), .read_addr_i(read_ptr_d), .read_data_o(stored)
  );

  always_ff @(posedge clk_i) begin
    if (admitted_o) begin
      ends_q[to_admit_q[SlotBits-1:0]] <= write_ptr_q + (AddrBits + 1)'(admitted_words_o);
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      oldest_q     <= '0;
      to_send_q    <= '0;
      to_admit_q   <= '0;
      oldest_ptr_q <= '0;
      write_ptr_q  <= '0;
      read_ptr_q   <= '0;
      words_left_q <= '0;
    end else begin
      oldest_q     <= oldest_d;
      oldest_ptr_q <= oldest_ptr_d;
      read_ptr_q   <= read_ptr_d;
      if (rewind_i) to_send_q <= oldest_d;
      else if (replay_i ? frame_starts_i : admitted_o && passing) to_send_q <= to_send_q + 12'd1;
      if (admitted_o) to_admit_q <= to_admit_q + 12'd1;
      if (taken) begin
        write_ptr_q  <= write_ptr_q + 1'b1;
        words_left_q <= (between ? admitted_words_o : words_left_q) - 11'd1;
      end
    end
  end

endmodule
