// Gives one status per packet, in order, once every burst of the packet has its write response. It
// holds up to Depth turns: a turn is a burst, or a packet that is not written.
module ape_dma_responder #(
  parameter int unsigned Depth = 128
) (
  input  logic clk_i,
  input  logic rst_ni,
  output logic idle_o,

  input  logic turn_i,  // never while full_o
  input  logic turn_skipped_i,
  input  logic turn_corrupt_i,
  input  logic turn_last_i,
  output logic full_o,

  input  logic response_valid_i,
  output logic response_ready_o,
  input  logic response_failed_i,

  output logic status_valid_o,
  input  logic status_ready_i,
  output logic status_corrupt_o,
  output logic status_bus_error_o
);

  logic queued, skipped, last, answered, may_retire, retires, failed_q;

  ape_dma_fifo #(
    .Width(3),
    .Depth(Depth)
  ) u_queue (
    .clk_i,
    .rst_ni,
    .push_i (turn_i),
    .data_i ({turn_skipped_i, turn_corrupt_i, turn_last_i}),
    .full_o,
    .pop_i  (retires),
    .valid_o(queued),
    .data_o ({skipped, status_corrupt_o, last}),
    .idle_o
  );

  assign answered   = queued && (skipped || response_valid_i);
  assign may_retire = !last || status_ready_i;
  assign retires    = answered && may_retire;

  assign response_ready_o   = queued && !skipped && may_retire;
  assign status_valid_o     = answered && last;
  assign status_bus_error_o = failed_q || (!skipped && response_failed_i);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) failed_q <= 1'b0;
    else if (retires) failed_q <= status_bus_error_o && !last;
  end

endmodule
