// The sender's state: stopped, polling or running, with the time-out and the count of attempts.
module ape_link_retry (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic [31:0] timeout_cycles_i,
  input  logic [19:0] retry_limit_i,
  input  logic        bonded_i,

  // What was heard in this cycle.
  input  logic        train_i,
  input  logic        trained_i,
  input  logic        nak_i,
  input  logic        answer_i,
  input  logic [7:0]  answer_id_i,
  input  logic        released_i,

  input  logic        empty_i,
  input  logic        awaits_ack_i,
  input  logic        in_frame_i,
  input  logic        frame_ends_i,
  input  logic        poll_ends_i,

  output logic        stopped_o,
  output logic        running_o,
  output logic [7:0]  poll_id_o,
  output logic        poll_o,
  output logic        answered_o,
  output logic        give_up_o,
  output logic        idle_o
);

  logic        polling_q, timing_q;
  logic [31:0] waited_q;
  logic [19:0] attempts, attempts_q;

  logic expired, recover, retry;
  assign stopped_o  = !polling_q && !running_o;
  assign answered_o = polling_q && answer_i && answer_id_i == poll_id_o;
  assign expired    = timing_q && waited_q >= timeout_cycles_i &&
                      (polling_q ? !answered_o : awaits_ack_i && !released_i);
  assign recover    = running_o ? nak_i || train_i || expired : stopped_o && (train_i || trained_i);
  assign retry      = recover || expired;
  assign attempts   = released_i || (answered_o && empty_i) ? '0 : attempts_q;
  assign give_up_o  = retry && attempts == retry_limit_i;
  assign poll_o     = retry && !give_up_o;

  // The time-out runs from the end of a poll or of a frame. An ack starts it again, from the end of
  // the frame that is then on the wire.
  logic timing_d;
  always_comb begin
    if (retry || answered_o) timing_d = 1'b0;
    else if (polling_q) timing_d = timing_q || poll_ends_i;
    else timing_d = running_o && awaits_ack_i &&
                    (frame_ends_i || (released_i ? !in_frame_i : timing_q));
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      polling_q  <= 1'b0;
      running_o  <= 1'b0;
      timing_q   <= 1'b0;
      attempts_q <= '0;
      poll_id_o  <= '0;
    end else begin
      polling_q  <= bonded_i && (recover || (polling_q && !answered_o));
      running_o  <= bonded_i && (answered_o || (running_o && !recover));
      timing_q   <= timing_d;
      attempts_q <= bonded_i ? attempts + 20'(retry) : '0;
      if (recover) poll_id_o <= poll_id_o + 8'd1;
    end
  end

  always_ff @(posedge clk_i) begin
    waited_q <= timing_q && !(running_o && released_i) ? waited_q + 32'd1 : 32'd1;
  end

  assign idle_o = !timing_q && (bonded_i || stopped_o);

endmodule
