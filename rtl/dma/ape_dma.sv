// The DMA data path of the network interface: memory to packets and packets to memory, a word each
// way per cycle, through one AXI4 manager port. It reads and writes exactly the bytes that it is
// told to, at any alignment. docs/reference/rtl-dma.md describes the pins.
module ape_dma #(
  parameter int unsigned Packets     = 128,   // a power of two, at least 2
  parameter int unsigned BufferWords = 4096,  // a power of two, at least 256
  parameter int unsigned BurstBytes  = 4096   // a power of two from 16 to 4096
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  output logic         idle_o,

  input  logic         job_valid_i,
  output logic         job_ready_o,
  input  logic [127:0] job_header_i,
  input  logic [127:0] job_extension_i,
  input  logic [63:0]  job_first_address_i,
  input  logic [12:0]  job_first_length_i,
  input  logic [63:0]  job_second_address_i,
  input  logic         job_peer_i,

  output logic         tx_valid_o,
  input  logic         tx_ready_i,
  output logic [127:0] tx_word_o,

  input  logic         rx_valid_i,
  output logic         rx_ready_o,
  input  logic [127:0] rx_word_i,

  input  logic         place_valid_i,
  output logic         place_ready_o,
  input  logic         place_drop_i,
  input  logic [63:0]  place_first_address_i,
  input  logic [12:0]  place_first_length_i,
  input  logic [63:0]  place_second_address_i,

  output logic         status_valid_o,
  input  logic         status_ready_i,
  output logic         status_corrupt_o,
  output logic         status_bus_error_o,

  // Without suffixes, since tools find an AXI port by these names.
  output logic         m_axi_arvalid,
  input  logic         m_axi_arready,
  output logic [63:0]  m_axi_araddr,
  output logic [7:0]   m_axi_arlen,
  output logic [2:0]   m_axi_arsize,
  output logic [1:0]   m_axi_arburst,
  output logic [4:0]   m_axi_aruser,  // peer-to-peer, and the last byte lane of the last beat

  input  logic         m_axi_rvalid,
  output logic         m_axi_rready,
  input  logic [127:0] m_axi_rdata,
  input  logic [1:0]   m_axi_rresp,
  input  logic         m_axi_rlast,

  output logic         m_axi_awvalid,
  input  logic         m_axi_awready,
  output logic [63:0]  m_axi_awaddr,
  output logic [7:0]   m_axi_awlen,
  output logic [2:0]   m_axi_awsize,
  output logic [1:0]   m_axi_awburst,

  output logic         m_axi_wvalid,
  input  logic         m_axi_wready,
  output logic [127:0] m_axi_wdata,
  output logic [15:0]  m_axi_wstrb,
  output logic         m_axi_wlast,

  input  logic         m_axi_bvalid,
  output logic         m_axi_bready,
  input  logic [1:0]   m_axi_bresp
);

  localparam logic [2:0] AxiSizeWord = 3'($clog2(ape_pkg::WORD_BYTES));
  localparam logic [1:0] AxiBurstIncr = 2'b01;
  localparam logic [1:0] AxiRespOkay = 2'b00;

  logic packetizer_idle, depacketizer_idle, unused_rlast;

  assign m_axi_arsize  = AxiSizeWord;
  assign m_axi_awsize  = AxiSizeWord;
  assign m_axi_arburst = AxiBurstIncr;
  assign m_axi_awburst = AxiBurstIncr;
  // The packetizer counts bytes, not bursts.
  assign unused_rlast  = m_axi_rlast;
  assign idle_o        = packetizer_idle && depacketizer_idle;

  ape_dma_packetizer #(
    .Packets   (Packets),
    .BurstBytes(BurstBytes)
  ) u_packetizer (
    .clk_i,
    .rst_ni,
    .idle_o             (packetizer_idle),
    .job_valid_i,
    .job_ready_o,
    .job_header_i,
    .job_extension_i,
    .job_first_address_i,
    .job_first_length_i,
    .job_second_address_i,
    .job_peer_i,
    .request_valid_o    (m_axi_arvalid),
    .request_ready_i    (m_axi_arready),
    .request_address_o  (m_axi_araddr),
    .request_last_beat_o(m_axi_arlen),
    .request_last_lane_o(m_axi_aruser[3:0]),
    .request_peer_o     (m_axi_aruser[4]),
    .beat_valid_i       (m_axi_rvalid),
    .beat_ready_o       (m_axi_rready),
    .beat_i             (m_axi_rdata),
    .beat_failed_i      (m_axi_rresp != AxiRespOkay),
    .tx_valid_o,
    .tx_ready_i,
    .tx_word_o
  );

  ape_dma_depacketizer #(
    .Packets    (Packets),
    .BufferWords(BufferWords),
    .BurstBytes (BurstBytes)
  ) u_depacketizer (
    .clk_i,
    .rst_ni,
    .idle_o             (depacketizer_idle),
    .rx_valid_i,
    .rx_ready_o,
    .rx_word_i,
    .place_valid_i,
    .place_ready_o,
    .place_drop_i,
    .place_first_address_i,
    .place_first_length_i,
    .place_second_address_i,
    .request_valid_o    (m_axi_awvalid),
    .request_ready_i    (m_axi_awready),
    .request_address_o  (m_axi_awaddr),
    .request_last_beat_o(m_axi_awlen),
    .beat_valid_o       (m_axi_wvalid),
    .beat_ready_i       (m_axi_wready),
    .beat_o             (m_axi_wdata),
    .beat_strobe_o      (m_axi_wstrb),
    .beat_last_o        (m_axi_wlast),
    .response_valid_i   (m_axi_bvalid),
    .response_ready_o   (m_axi_bready),
    .response_failed_i  (m_axi_bresp != AxiRespOkay),
    .status_valid_o,
    .status_ready_i,
    .status_corrupt_o,
    .status_bus_error_o
  );

endmodule
