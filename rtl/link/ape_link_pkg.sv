// What the modules of the link share, at the widths that they use.
package ape_link_pkg;

  localparam logic [127:0] MagicWord = {2{ape_pkg::MAGIC}};
  localparam logic [127:0] StartWord = {2{ape_pkg::START}};

  localparam logic [3:0] KindCredit  = ape_pkg::CONTROL_KIND_CREDIT[3:0];
  localparam logic [3:0] KindAck     = ape_pkg::CONTROL_KIND_ACK[3:0];
  localparam logic [3:0] KindStatus  = ape_pkg::CONTROL_KIND_STATUS[3:0];
  localparam logic [3:0] KindNak     = ape_pkg::CONTROL_KIND_NAK[3:0];
  localparam logic [3:0] KindPoll    = ape_pkg::CONTROL_KIND_POLL[3:0];
  localparam logic [3:0] KindAnswer  = ape_pkg::CONTROL_KIND_ANSWER[3:0];
  localparam logic [3:0] KindTrain   = ape_pkg::CONTROL_KIND_TRAIN[3:0];
  localparam logic [3:0] KindTrained = ape_pkg::CONTROL_KIND_TRAINED[3:0];

  localparam logic [2:0] StateDisabled = ape_pkg::LINK_STATE_DISABLED[2:0];
  localparam logic [2:0] StateTraining = ape_pkg::LINK_STATE_TRAINING[2:0];
  localparam logic [2:0] StateUp       = ape_pkg::LINK_STATE_UP[2:0];
  localparam logic [2:0] StateNoSignal = ape_pkg::LINK_STATE_NO_SIGNAL[2:0];
  localparam logic [2:0] StateSkewed   = ape_pkg::LINK_STATE_SKEWED[2:0];
  localparam logic [2:0] StateFailed   = ape_pkg::LINK_STATE_FAILED[2:0];

  // Header to footer, from a header's type and length.
  function automatic logic [10:0] packet_words(input logic [4:0] kind, input logic [13:0] length);
    packet_words = {1'b0, length[13:4]} + {10'd0, |length[3:0]} +
                   (kind == ape_pkg::PACKET_TYPE_RAW[4:0] ? 11'd2 : 11'd3);
  endfunction

endpackage
