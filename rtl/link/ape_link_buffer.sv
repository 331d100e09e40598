// The receive buffer of one channel. A word can be read in the cycle after it is written.
//
// Reading frees nothing: space is reserved for a whole packet at its header, and stays so until the
// reader says that it is free.
module ape_link_buffer #(
  parameter int unsigned Words = 1024
) (
  input  logic         clk_i,
  input  logic         rst_ni,

  // Whether a packet of `packet_words_i` fits. `header_i` reserves that, along with a write.
  input  logic [10:0]  packet_words_i,
  output logic         fits_o,
  input  logic         header_i,
  input  logic         write_i,
  input  logic [127:0] data_i,
  // The newest packet is bad. If it is `committed_o`, it must be written to its end; else it goes.
  input  logic         bad_i,
  output logic         committed_o,
  // A bad copy still holds its space.
  output logic         draining_o,
  output logic [15:0]  credit_o,

  output logic         valid_o,
  output logic [127:0] data_o,
  input  logic         ready_i,
  input  logic         grant_i,
  output logic         erase_o,
  input  logic [15:0]  freed_i,
  output logic         idle_o
);

  localparam int unsigned AddrBits = $clog2(Words);

  logic [AddrBits:0] write_ptr_q, read_ptr_d, read_ptr_q, newest_ptr_q;
  logic [23:0]       reserved_d, reserved_q;
  logic [10:0]       newest_words_q;

  logic [AddrBits:0] unread, newest_written;
  logic              reading_newest, erase;
  assign unread         = write_ptr_q - read_ptr_q;
  assign newest_written = write_ptr_q - newest_ptr_q;
  assign reading_newest = unread <= newest_written;
  assign committed_o    = reading_newest && grant_i;
  assign erase          = bad_i && !committed_o;
  assign valid_o        = unread != '0;
  assign read_ptr_d     = erase && reading_newest ? newest_ptr_q :
                          read_ptr_q + (AddrBits + 1)'(valid_o && ready_i);

  assign fits_o     = reserved_q + 24'(packet_words_i) <= 24'(Words);
  assign reserved_d = reserved_q - 24'(freed_i) + (header_i ? 24'(packet_words_i) : '0) -
                      (erase ? 24'(newest_words_q) : '0);

  // The replay of a bad copy spends no credit, so the copy returns none. It is the last to leave.
  logic [23:0] before_bad;
  assign before_bad = reserved_q > 24'(newest_words_q) ? reserved_q - 24'(newest_words_q) : '0;
  assign credit_o   = draining_o && 24'(freed_i) > before_bad ? before_bad[15:0] : freed_i;

  // The RAM cannot give a word in the cycle after its write, so a register stands in.
  logic [127:0] stored, written_q;
  logic         bypass_q;
  assign data_o = bypass_q ? written_q : stored;
  ape_ram #(.Width(128), .AddrBits(AddrBits)) u_ram (
    .clk_i,
    .write_i, .write_addr_i(write_ptr_q[AddrBits-1:0]), .write_data_i(data_i),
    .read_i(valid_o), .read_addr_i(read_ptr_d[AddrBits-1:0]), .read_data_o(stored)
  );

  always_ff @(posedge clk_i) begin
    if (write_i) written_q <= data_i;
    if (header_i) begin
      newest_ptr_q   <= write_ptr_q;
      newest_words_q <= packet_words_i;
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      write_ptr_q <= '0;
      read_ptr_q  <= '0;
      reserved_q  <= '0;
      bypass_q    <= 1'b0;
      erase_o     <= 1'b0;
      draining_o  <= 1'b0;
    end else begin
      write_ptr_q <= erase ? newest_ptr_q : write_ptr_q + (AddrBits + 1)'(write_i);
      read_ptr_q  <= read_ptr_d;
      reserved_q  <= reserved_d;
      bypass_q    <= write_i && write_ptr_q == read_ptr_d;
      erase_o     <= erase && reading_newest;
      draining_o  <= (bad_i && committed_o) || (draining_o && reserved_d != '0);
    end
  end

  assign idle_o = !(valid_o && ready_i) && !bypass_q && !erase_o && freed_i == '0;

endmodule
