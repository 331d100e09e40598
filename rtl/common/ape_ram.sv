// A simple dual-port RAM that maps to block RAM. A read gives its word after the next edge, and
// holds it until the next read. Reading the address being written gives the old word.
module ape_ram #(
  parameter int unsigned Width = 128,
  parameter int unsigned AddrBits = 10
) (
  input  logic                clk_i,
  input  logic                write_i,
  input  logic [AddrBits-1:0] write_addr_i,
  input  logic [Width-1:0]    write_data_i,
  input  logic                read_i,
  input  logic [AddrBits-1:0] read_addr_i,
  output logic [Width-1:0]    read_data_o
);

  logic [Width-1:0] words_q[2**AddrBits];

  always_ff @(posedge clk_i) begin
    if (write_i) words_q[write_addr_i] <= write_data_i;
    if (read_i) read_data_o <= words_q[read_addr_i];
  end

endmodule
