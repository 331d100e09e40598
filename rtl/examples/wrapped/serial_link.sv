// Stands for a link of your own: it has other pin names, a reset that is active high, a port per
// channel, and a deeper pipeline. Only its core is borrowed from the reference.
module serial_link #(
  parameter int unsigned RxDepth = 1024,
  parameter int unsigned RetryDepth = 2048,
  parameter int unsigned PhyStages = 1
) (
  input  logic         clock,
  input  logic         reset,

  input  logic [92:0]  csr,
  output logic [17:0]  status,

  input  logic         gt_los,
  input  logic         gt_deskew_error,
  input  logic [128:0] gt_rx,
  output logic [128:0] gt_tx,

  input  logic         s_tvalid,
  output logic         s_tready,
  input  logic [127:0] s_tdata,
  output logic [15:0]  s_space[2],

  output logic [1:0]   m_tvalid,
  input  logic [1:0]   m_tready,
  output logic [127:0] m_tdata[2],
  input  logic [1:0]   m_commit,
  output logic [1:0]   m_abort,
  input  logic [15:0]  m_release[2]
);

  logic [128:0] rx_q[PhyStages], tx_q[PhyStages], tx;
  logic         unused_idle;

  always_ff @(posedge clock or posedge reset) begin
    if (reset) begin
      rx_q <= '{default: '0};
      tx_q <= '{default: '0};
    end else begin
      rx_q[0] <= gt_rx;
      tx_q[0] <= tx;
      for (int stage = 1; stage < PhyStages; stage++) begin
        rx_q[stage] <= rx_q[stage-1];
        tx_q[stage] <= tx_q[stage-1];
      end
    end
  end
  assign gt_tx = tx_q[PhyStages-1];

  ape_link #(.Channels(2), .BufferWords(RxDepth), .ReplayWords(RetryDepth)) u_core (
    .clk_i(clock), .rst_ni(!reset), .idle_o(unused_idle),
    .enable_i(csr[0]), .node_status_i(csr[8:1]), .training_cycles_i(csr[40:9]),
    .timeout_cycles_i(csr[72:41]), .retry_limit_i(csr[92:73]),
    .state_o(status[2:0]), .peer_status_o(status[10:3]), .events_o(status[17:11]),
    .phy_signal_i(!gt_los), .phy_skewed_i(gt_deskew_error),
    .phy_rx_valid_i(rx_q[PhyStages-1][128]), .phy_rx_data_i(rx_q[PhyStages-1][127:0]),
    .phy_tx_valid_o(tx[128]), .phy_tx_data_o(tx[127:0]),
    .tx_valid_i(s_tvalid), .tx_data_i(s_tdata), .tx_ready_o(s_tready),
    .tx_room_o({s_space[1], s_space[0]}),
    .rx_valid_o(m_tvalid), .rx_data_o({m_tdata[1], m_tdata[0]}), .rx_ready_i(m_tready),
    .rx_grant_i(m_commit), .rx_erase_o(m_abort), .rx_freed_i({m_release[1], m_release[0]})
  );

endmodule
