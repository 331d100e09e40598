// Gives `serial_link` the pins and parameters that apevp expects. It has no logic of its own.
module wrapper #(
  parameter int unsigned BufferWords = 1024,
  parameter int unsigned ReplayWords = 2048,
  parameter int unsigned PhyStages = 1
) (
  input  logic         clk_i,
  input  logic         rst_ni,

  input  logic         enable_i,
  input  logic [7:0]   node_status_i,
  input  logic [31:0]  training_cycles_i,
  input  logic [31:0]  timeout_cycles_i,
  input  logic [19:0]  retry_limit_i,
  output logic [2:0]   state_o,
  output logic [7:0]   peer_status_o,
  output logic [6:0]   events_o,

  input  logic         phy_signal_i,
  input  logic         phy_skewed_i,
  input  logic         phy_rx_valid_i,
  input  logic [127:0] phy_rx_data_i,
  output logic         phy_tx_valid_o,
  output logic [127:0] phy_tx_data_o,

  input  logic         tx_valid_i,
  input  logic [127:0] tx_data_i,
  output logic         tx_ready_o,
  output logic [31:0]  tx_room_o,

  output logic [1:0]   rx_valid_o,
  output logic [255:0] rx_data_o,
  input  logic [1:0]   rx_ready_i,
  input  logic [1:0]   rx_grant_i,
  output logic [1:0]   rx_erase_o,
  input  logic [31:0]  rx_freed_i
);

  logic [15:0]  space[2], freed[2];
  logic [127:0] data[2];

  assign tx_room_o = {space[1], space[0]};
  assign rx_data_o = {data[1], data[0]};
  assign freed     = '{rx_freed_i[15:0], rx_freed_i[31:16]};

  serial_link #(.RxDepth(BufferWords), .RetryDepth(ReplayWords), .PhyStages(PhyStages)) u_link (
    .clock(clk_i), .reset(!rst_ni),
    .csr({retry_limit_i, timeout_cycles_i, training_cycles_i, node_status_i, enable_i}),
    .status({events_o, peer_status_o, state_o}),
    .gt_los(!phy_signal_i), .gt_deskew_error(phy_skewed_i),
    .gt_rx({phy_rx_valid_i, phy_rx_data_i}), .gt_tx({phy_tx_valid_o, phy_tx_data_o}),
    .s_tvalid(tx_valid_i), .s_tready(tx_ready_o), .s_tdata(tx_data_i), .s_space(space),
    .m_tvalid(rx_valid_o), .m_tready(rx_ready_i), .m_tdata(data),
    .m_commit(rx_grant_i), .m_abort(rx_erase_o), .m_release(freed)
  );

endmodule
