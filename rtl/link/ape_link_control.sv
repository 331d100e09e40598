// Remembers which control words are due, and makes up the first of them.
module ape_link_control #(
  parameter int unsigned Channels = 2,
  parameter int unsigned BufferWords = 1024
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  input  logic                   bonded_i,
  input  logic                   stopped_i,

  // Requests, a cycle long.
  input  logic                   trained_i,
  input  logic                   train_i,
  input  logic                   answer_i,
  input  logic                   nak_i,
  input  logic                   poll_i,
  input  logic                   cancel_poll_i,
  input  logic                   ack_i,
  input  logic                   repeat_credits_i,
  // Words freed in this cycle. They can be announced in this cycle too.
  input  logic [Channels*16-1:0] credit_i,

  input  logic [7:0]             node_status_i,
  input  logic [11:0]            expected_i,
  input  logic [7:0]             answer_id_i,
  input  logic [7:0]             poll_id_i,

  output logic                   due_o,
  output logic                   urgent_o,
  output logic [95:0]            word_o,
  input  logic                   taken_i,
  output logic                   idle_o
);

  localparam int unsigned Pairs = (Channels + 1) / 2;

  // Credits.
  logic [Pairs*32-1:0] credit;
  logic [Pairs*48-1:0] freed_d, freed_q;
  logic [Pairs-1:0]    stale, stale_q;
  logic [2:0]          pair, pair_q;
  assign credit = (Pairs * 32)'(credit_i);
  for (genvar c = 0; c < 2 * Pairs; c++) begin : gen_channel
    assign freed_d[c*24+:24] = freed_q[c*24+:24] + 24'(credit[c*16+:16]);
  end
  for (genvar p = 0; p < Pairs; p++) begin : gen_pair
    assign stale[p] = stale_q[p] || credit[p*32+:32] != '0;
  end

  // The first stale pair after the last one sent, round again, or else the last one.
  always_comb begin
    pair = pair_q;
    for (int p = Pairs - 1; p >= 0; p--) pair = stale[p] ? 3'(p) : pair;
    for (int p = Pairs - 1; p >= 0; p--) pair = stale[p] && 4'(p) > {1'b0, pair_q} ? 3'(p) : pair;
  end

  // The urgent kinds, first to go in bit 0: trained, train, answer, nak, poll.
  logic [4:0] urgent_q, first;
  logic [7:0] status_sent_q;
  logic       ack_q, status_due, training;
  assign first      = urgent_q & ~(urgent_q - 5'd1);
  assign training   = first[0] || first[1];
  assign status_due = node_status_i != status_sent_q;
  assign urgent_o   = urgent_q != '0;
  assign due_o      = urgent_o || (!stopped_i && (stale != '0 || status_due || ack_q));

  /* verilator lint_off UNUSEDSIGNAL */
  ape_pkg::control_t word;
  /* verilator lint_on UNUSEDSIGNAL */
  always_comb begin
    word        = '0;
    word.kind_f = first[0]    ? 4'(ape_pkg::CONTROL_KIND_TRAINED) :
                  first[1]    ? 4'(ape_pkg::CONTROL_KIND_TRAIN) :
                  first[2]    ? 4'(ape_pkg::CONTROL_KIND_ANSWER) :
                  first[3]    ? 4'(ape_pkg::CONTROL_KIND_NAK) :
                  first[4]    ? 4'(ape_pkg::CONTROL_KIND_POLL) :
                  stale != '0 ? 4'(ape_pkg::CONTROL_KIND_CREDIT) :
                  status_due  ? 4'(ape_pkg::CONTROL_KIND_STATUS) : 4'(ape_pkg::CONTROL_KIND_ACK);
    if (training) begin
      word.credit_even_f = 24'(BufferWords);
    end else begin
      word.pair_f        = pair;
      word.poll_id_f     = first[2] ? answer_id_i : first[4] ? poll_id_i : 8'd0;
      word.ack_f         = expected_i;
      word.credit_even_f = freed_d[32'(pair)*48+:24];
      word.credit_odd_f  = freed_d[32'(pair)*48+24+:24];
      word.node_status_f = node_status_i;
    end
  end
  assign word_o = word[95:0];

  // Every kind but the two of training carries the ack, the status and a pair of credits.
  logic       carried;
  logic [4:0] dropped;
  assign carried = taken_i && !training;
  assign dropped = !bonded_i ? '1 : (taken_i ? first : '0) | {cancel_poll_i, 4'd0};

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      urgent_q      <= '0;
      ack_q         <= 1'b0;
      status_sent_q <= '0;
      freed_q       <= '0;
      stale_q       <= '0;
      pair_q        <= '0;
    end else begin
      urgent_q <= (urgent_q & ~dropped) | {poll_i, nak_i, answer_i, train_i, trained_i};
      ack_q    <= ack_i || (ack_q && !carried);
      freed_q  <= freed_d;
      stale_q  <= repeat_credits_i ? '1 : stale & ~(Pairs'(carried) << pair);
      if (carried) begin
        status_sent_q <= node_status_i;
        pair_q        <= pair;
      end
    end
  end

  assign idle_o = !due_o && credit_i == '0;

endmodule
