// A queue in RAM that shows its oldest entry. An entry pushed at one edge can be popped two edges
// later. The user never pushes while it is full, nor pops while it is not valid.
module ape_dma_fifo #(
  parameter int unsigned Width = 8,
  parameter int unsigned Depth = 128  // a power of two
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             push_i,
  input  logic [Width-1:0] data_i,
  output logic             full_o,
  input  logic             pop_i,
  output logic             valid_o,
  output logic [Width-1:0] data_o,
  output logic             idle_o
);

  localparam int unsigned AddrBits = $clog2(Depth);

  // One bit more than an address tells full from empty.
  logic [AddrBits:0] write_q, read_q, read_d;
  logic valid_d;

  assign read_d  = read_q + {{AddrBits{1'b0}}, pop_i};
  assign valid_d = read_d != write_q;
  assign full_o  = write_q == {~read_q[AddrBits], read_q[AddrBits-1:0]};
  assign idle_o  = !(push_i || pop_i || valid_d != valid_o);

  ape_ram #(
    .Width   (Width),
    .AddrBits(AddrBits)
  ) u_ram (
    .clk_i,
    .write_i     (push_i),
    .write_addr_i(write_q[AddrBits-1:0]),
    .write_data_i(data_i),
    .read_i      (valid_d),
    .read_addr_i (read_d[AddrBits-1:0]),
    .read_data_o (data_o)
  );

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      write_q <= '0;
      read_q  <= '0;
      valid_o <= 1'b0;
    end else begin
      if (push_i) write_q <= write_q + 1'b1;
      read_q  <= read_d;
      valid_o <= valid_d;
    end
  end

endmodule
