// An APElink controller. It delivers every packet once, intact and in order, under bit errors in
// any word and across unplugging. It runs on the link's word clock.
//
// docs/reference/rtl-link.md has the pins and their timing, and wire-format.md the protocol.
module ape_link #(
  parameter int unsigned Channels = 2,
  parameter int unsigned BufferWords = 1024,
  parameter int unsigned ReplayWords = 2048
) (
  input  logic                    clk_i,
  input  logic                    rst_ni,
  output logic                    idle_o,

  // Registers
  input  logic                    enable_i,
  input  logic [7:0]              node_status_i,
  input  logic [31:0]             training_cycles_i,
  input  logic [31:0]             timeout_cycles_i,
  input  logic [19:0]             retry_limit_i,
  output logic [2:0]              state_o,
  output logic [7:0]              peer_status_o,
  output logic [6:0]              events_o,

  // PHY
  input  logic                    phy_signal_i,
  input  logic                    phy_skewed_i,
  input  logic                    phy_rx_valid_i,
  input  logic [127:0]            phy_rx_data_i,
  output logic                    phy_tx_valid_o,
  output logic [127:0]            phy_tx_data_o,

  // From the router
  input  logic                    tx_valid_i,
  input  logic [127:0]            tx_data_i,
  output logic                    tx_ready_o,
  output logic [Channels*16-1:0]  tx_room_o,

  // To the router
  output logic [Channels-1:0]     rx_valid_o,
  output logic [Channels*128-1:0] rx_data_o,
  input  logic [Channels-1:0]     rx_ready_i,
  input  logic [Channels-1:0]     rx_grant_i,
  output logic [Channels-1:0]     rx_erase_o,
  input  logic [Channels*16-1:0]  rx_freed_i
);

  logic       bonded, stopped, running, train, poll, answered, sender_gives_up;
  logic [7:0] poll_id;
  logic [4:0] idle;

  // Receiving

  /* verilator lint_off UNUSEDSIGNAL */
  ape_pkg::control_t heard;
  ape_pkg::header_t  tx_header;
  /* verilator lint_on UNUSEDSIGNAL */
  logic control, heard_train, heard_trained, heard_nak, heard_poll, heard_answer, heard_news;
  assign heard         = phy_rx_data_i;
  assign tx_header     = tx_data_i;
  assign heard_train   = control && heard.kind_f == 4'(ape_pkg::CONTROL_KIND_TRAIN);
  assign heard_trained = control && heard.kind_f == 4'(ape_pkg::CONTROL_KIND_TRAINED);
  assign heard_nak     = control && heard.kind_f == 4'(ape_pkg::CONTROL_KIND_NAK);
  assign heard_poll    = control && heard.kind_f == 4'(ape_pkg::CONTROL_KIND_POLL);
  assign heard_answer  = control && heard.kind_f == 4'(ape_pkg::CONTROL_KIND_ANSWER);
  assign heard_news    = control && !heard_train && !heard_trained;

  logic [23:0] peer_buffer_q;
  logic [7:0]  polled_id, polled_id_q, answer_id_q;
  logic        answer;
  assign polled_id = heard_poll ? heard.poll_id_f : polled_id_q;
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      peer_buffer_q <= '0;
      peer_status_o <= '0;
      polled_id_q   <= '0;
      answer_id_q   <= '0;
    end else begin
      if (heard_train || heard_trained) peer_buffer_q <= heard.credit_even_f;
      if (heard_news) peer_status_o <= heard.node_status_f;
      // An answer that waits for the wire must not pass for one to a later poll.
      polled_id_q <= polled_id;
      if (answer) answer_id_q <= polled_id;
    end
  end

  logic                   nak, accepted, fault, corrected, poisoned;
  logic [11:0]            expected;
  logic [Channels*16-1:0] credit;
  ape_link_receiver #(.Channels(Channels), .BufferWords(BufferWords)) u_receiver (
    .clk_i, .rst_ni, .bonded_i(bonded), .phy_valid_i(phy_rx_valid_i), .phy_data_i(phy_rx_data_i),
    .control_o(control), .poll_i(heard_poll), .answer_o(answer), .nak_o(nak),
    .expected_o(expected), .credit_o(credit),
    .accepted_o(accepted), .fault_o(fault), .corrected_o(corrected), .poisoned_o(poisoned),
    .valid_o(rx_valid_o), .data_o(rx_data_o), .ready_i(rx_ready_i), .grant_i(rx_grant_i),
    .erase_o(rx_erase_o), .freed_i(rx_freed_i), .idle_o(idle[0])
  );

  // Sending

  logic         admitted, released, empty, awaits_ack, new_due, replay_due;
  logic         frame_starts, in_frame, frame_ends, replay, word_valid, word_ready;
  logic [10:0]  admitted_words;
  logic [11:0]  sequence_number;
  logic [23:0]  replay_room;
  logic [127:0] word;
  ape_link_replay #(.Words(ReplayWords)) u_replay (
    .clk_i, .rst_ni, .valid_i(tx_valid_i), .data_i(tx_data_i), .ready_o(tx_ready_o),
    .admitted_o(admitted), .admitted_words_o(admitted_words), .room_o(replay_room),
    .running_i(running), .ack_valid_i(heard_news), .ack_i(heard.ack_f), .rewind_i(answered),
    .released_o(released), .empty_o(empty), .awaits_ack_o(awaits_ack),
    .new_due_o(new_due), .replay_due_o(replay_due), .sequence_o(sequence_number),
    .frame_starts_i(frame_starts), .in_frame_i(in_frame), .replay_i(replay),
    .word_valid_o(word_valid), .word_o(word), .word_ready_i(word_ready)
  );

  for (genvar c = 0; c < Channels; c++) begin : gen_channel
    logic [23:0] far_room, room;
    ape_credit_counter u_credits (
      .clk_i, .rst_ni, .buffer_words_i(peer_buffer_q),
      .spent_i(admitted && tx_header.channel_f == 5'(c) ? 24'(admitted_words) : 24'd0),
      .freed_valid_i(heard_news && heard.pair_f == 3'(c / 2)),
      .freed_i(c % 2 == 0 ? heard.credit_even_f : heard.credit_odd_f), .room_o(far_room)
    );
    assign room                = far_room < replay_room ? far_room : replay_room;
    assign tx_room_o[c*16+:16] = room[23:16] != '0 ? '1 : room[15:0];
  end

  logic        control_due, control_urgent, control_taken, poll_ends, stuffed;
  logic [95:0] control_word;
  ape_link_control #(.Channels(Channels), .BufferWords(BufferWords)) u_control (
    .clk_i, .rst_ni, .bonded_i(bonded), .stopped_i(stopped),
    .trained_i(heard_train), .train_i(train), .answer_i(answer), .nak_i(nak), .poll_i(poll),
    .cancel_poll_i(answered), .ack_i(accepted || heard_nak),
    .repeat_credits_i(fault || heard_nak || answer || poll), .credit_i(credit),
    .node_status_i, .expected_i(expected), .answer_id_i(answer_id_q), .poll_id_i(poll_id),
    .due_o(control_due), .urgent_o(control_urgent), .word_o(control_word),
    .taken_i(control_taken), .idle_o(idle[1])
  );

  ape_link_framer u_framer (
    .clk_i, .rst_ni,
    .control_due_i(control_due), .control_urgent_i(control_urgent), .control_i(control_word),
    .control_taken_o(control_taken), .poll_ends_o(poll_ends),
    .new_due_i(new_due), .replay_due_i(replay_due), .sequence_i(sequence_number),
    .frame_starts_o(frame_starts), .in_frame_o(in_frame), .frame_ends_o(frame_ends),
    .replay_o(replay), .word_valid_i(word_valid), .word_i(word), .word_ready_o(word_ready),
    .phy_valid_o(phy_tx_valid_o), .phy_data_o(phy_tx_data_o), .stuffed_o(stuffed),
    .idle_o(idle[2])
  );

  // Recovery and training

  ape_link_retry u_retry (
    .clk_i, .rst_ni, .timeout_cycles_i, .retry_limit_i, .bonded_i(bonded),
    .train_i(heard_train), .trained_i(heard_trained), .nak_i(heard_nak), .answer_i(heard_answer),
    .answer_id_i(heard.poll_id_f), .released_i(released),
    .empty_i(empty), .awaits_ack_i(awaits_ack), .in_frame_i(in_frame), .frame_ends_i(frame_ends),
    .poll_ends_i(poll_ends),
    .stopped_o(stopped), .running_o(running), .poll_id_o(poll_id), .poll_o(poll),
    .answered_o(answered), .give_up_o(sender_gives_up), .idle_o(idle[3])
  );

  ape_link_trainer u_trainer (
    .clk_i, .rst_ni, .enable_i, .signal_i(phy_signal_i), .skewed_i(phy_skewed_i),
    .training_cycles_i, .timeout_cycles_i, .retry_limit_i,
    .stopped_i(stopped), .answered_i(answered), .sender_gives_up_i(sender_gives_up),
    .fault_i(fault), .good_word_i(control || accepted),
    .state_o, .bonded_o(bonded), .train_o(train), .idle_o(idle[4])
  );

  assign events_o = {poisoned, stuffed, corrected, fault, frame_starts && replay, accepted,
                     admitted};
  assign idle_o   = &idle && !tx_valid_i;

endmodule
