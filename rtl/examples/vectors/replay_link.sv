// A test bench that needs nothing of apevp but a file from `apevp verify link --vectors`.
// Give it that file with +vectors=FILE. The link has the parameters of apenet-plus.
module replay_link;

  logic         clk_i = 1'b0;
  logic         rst_ni, enable_i, phy_signal_i, phy_skewed_i, phy_rx_valid_i, tx_valid_i;
  logic         idle_o, phy_tx_valid_o, tx_ready_o;
  logic [1:0]   rx_ready_i, rx_grant_i, rx_valid_o, rx_erase_o;
  logic [2:0]   state_o;
  logic [6:0]   events_o;
  logic [7:0]   node_status_i, peer_status_o;
  logic [19:0]  retry_limit_i;
  logic [31:0]  training_cycles_i, timeout_cycles_i, rx_freed_i, tx_room_o;
  logic [127:0] phy_rx_data_i, tx_data_i, phy_tx_data_o;
  logic [255:0] rx_data_o;

  ape_link u_link (.*);

  int file, cycles = 0;

  function automatic logic [255:0] next_column();
    logic [255:0] value;
    if ($fscanf(file, "%h ", value) != 1) $fatal(1, "cycle %0d: the line is cut short", cycles);
    return value;
  endfunction

  // Data means nothing unless it is valid, and no output does in reset.
  task automatic compare(string pin, logic [255:0] found, logic [255:0] mask = '1);
    logic [255:0] expected = next_column();
    if (rst_ni && (found & mask) != (expected & mask)) begin
      $fatal(1, "cycle %0d: %s is %h, not %h", cycles, pin, found, expected);
    end
  endtask

  initial begin
    string name, heading;
    if (!$value$plusargs("vectors=%s", name)) $fatal(1, "give +vectors=FILE");
    file = $fopen(name, "r");
    if (file == 0 || $fgets(heading, file) == 0) $fatal(1, "cannot read %s", name);
    $display("replaying%s", heading.substr(2, heading.len() - 2));
    while ($feof(file) == 0) begin
      enable_i          = 1'(next_column());
      node_status_i     = 8'(next_column());
      phy_rx_data_i     = 128'(next_column());
      phy_rx_valid_i    = 1'(next_column());
      phy_signal_i      = 1'(next_column());
      phy_skewed_i      = 1'(next_column());
      retry_limit_i     = 20'(next_column());
      rst_ni            = 1'(next_column());
      rx_freed_i        = 32'(next_column());
      rx_grant_i        = 2'(next_column());
      rx_ready_i        = 2'(next_column());
      timeout_cycles_i  = 32'(next_column());
      training_cycles_i = 32'(next_column());
      tx_data_i         = 128'(next_column());
      tx_valid_i        = 1'(next_column());
      #1;
      compare("events_o", 256'(events_o));
      compare("idle_o", 256'(idle_o));
      compare("peer_status_o", 256'(peer_status_o));
      compare("phy_tx_data_o", 256'(phy_tx_data_o), {256{phy_tx_valid_o}});
      compare("phy_tx_valid_o", 256'(phy_tx_valid_o));
      compare("rx_data_o", rx_data_o, {{128{rx_valid_o[1]}}, {128{rx_valid_o[0]}}});
      compare("rx_erase_o", 256'(rx_erase_o));
      compare("rx_valid_o", 256'(rx_valid_o));
      compare("state_o", 256'(state_o));
      compare("tx_ready_o", 256'(tx_ready_o));
      compare("tx_room_o", 256'(tx_room_o));
      clk_i = 1'b1;
      #1 clk_i = 1'b0;
      cycles++;
    end
    $display("%0d cycles agree", cycles);
    $finish;
  end

endmodule
