// The state of the link: bonds the lanes, sends `train` until the far end is heard, and gives up.
module ape_link_trainer (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        enable_i,
  input  logic        signal_i,
  input  logic        skewed_i,
  input  logic [31:0] training_cycles_i,
  input  logic [31:0] timeout_cycles_i,
  input  logic [19:0] retry_limit_i,

  // The sender stays stopped until the far end has been heard.
  input  logic        stopped_i,
  input  logic        answered_i,
  input  logic        sender_gives_up_i,
  input  logic        fault_i,
  input  logic        good_word_i,

  output logic [2:0]  state_o,
  output logic        bonded_o,
  output logic        train_o,
  output logic        idle_o
);

  logic [2:0]  state_d;
  logic [31:0] waited_q;
  logic [19:0] trains_q, faults_q;

  logic on, halted, timing, due, give_up;
  assign on      = enable_i && signal_i;
  assign halted  = state_o == 3'(ape_pkg::LINK_STATE_SKEWED) ||
                   state_o == 3'(ape_pkg::LINK_STATE_FAILED);
  assign timing  = on && !halted && (!bonded_o || (stopped_i && trains_q != retry_limit_i));
  assign due     = timing && waited_q >= (bonded_o ? timeout_cycles_i : training_cycles_i);
  assign train_o = due && !skewed_i;
  assign give_up = sender_gives_up_i || (fault_i && faults_q == retry_limit_i);

  always_comb begin
    if (!enable_i) state_d = 3'(ape_pkg::LINK_STATE_DISABLED);
    else if (!signal_i) state_d = 3'(ape_pkg::LINK_STATE_NO_SIGNAL);
    else if (give_up) state_d = 3'(ape_pkg::LINK_STATE_FAILED);
    else if (due && skewed_i) state_d = 3'(ape_pkg::LINK_STATE_SKEWED);
    else if (answered_i) state_d = 3'(ape_pkg::LINK_STATE_UP);
    else if (bonded_o || halted) state_d = state_o;
    else state_d = 3'(ape_pkg::LINK_STATE_TRAINING);
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_o  <= 3'(ape_pkg::LINK_STATE_DISABLED);
      bonded_o <= 1'b0;
      waited_q <= 32'd1;
      trains_q <= '0;
      faults_q <= '0;
    end else begin
      state_o  <= state_d;
      bonded_o <= on && !give_up && (bonded_o || train_o);
      waited_q <= timing && !due ? waited_q + 32'd1 : 32'd1;
      trains_q <= on ? trains_q + 20'(train_o) : '0;
      faults_q <= on && !good_word_i ? faults_q + 20'(fault_i) : '0;
    end
  end

  assign idle_o = !timing && state_d == state_o;

endmodule
