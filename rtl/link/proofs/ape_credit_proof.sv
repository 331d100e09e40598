// Credits never overflow a buffer, for any buffer size, packet sizes and times of freeing, though
// the counts wrap and any credit word may be late or lost.
module ape_credit_proof #(
  parameter int unsigned Bits = 24
) (
  input logic            clk_i,
  input logic [Bits-1:0] spend_i,
  input logic [Bits-1:0] free_i,
  // The far end takes its count for a control word; that word arrives.
  input logic            announce_i,
  input logic            arrive_i
);

  (* anyconst *) logic [Bits-1:0] buffer_words;

  logic            started_q = 1'b0;
  logic [Bits-1:0] room, sent, freed_q, announced_q;
  // The truth, which does not wrap: words sent and not freed, and words freed that the word on the
  // wire, and the sender, do not know of.
  logic [Bits+1:0] held_q, unannounced_q, unheard_q;

  ape_credit_counter #(.Bits(Bits)) u_counter (
    .clk_i, .rst_ni(started_q), .buffer_words_i(buffer_words), .spent_i(spend_i),
    .freed_valid_i(arrive_i), .freed_i(announced_q), .room_o(room), .sent_o(sent)
  );

  always_ff @(posedge clk_i) begin
    started_q     <= 1'b1;
    held_q        <= started_q ? held_q + spend_i - free_i : '0;
    freed_q       <= started_q ? freed_q + free_i : '0;
    announced_q   <= !started_q ? '0 : announce_i ? freed_q : announced_q;
    unannounced_q <= started_q ? (announce_i ? '0 : unannounced_q) + free_i : '0;
    unheard_q     <= started_q ? (arrive_i ? unannounced_q : unheard_q) + free_i : '0;
  end

  always_comb begin
    if (started_q) begin
      assume (spend_i <= room);
      assume (free_i <= held_q);
      assert (held_q <= buffer_words);
`ifdef LEMMAS
      // No credit is lost either. These make the first one inductive.
      assert (unheard_q <= buffer_words && held_q + unheard_q + room == buffer_words);
      assert (unannounced_q <= unheard_q && Bits'(announced_q + unannounced_q) == freed_q);
      assert (Bits'(freed_q + held_q) == sent);
`endif
    end
  end

endmodule
