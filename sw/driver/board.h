#ifndef APE_BOARD_H
#define APE_BOARD_H

#include "driver/routes.h"

/* What a node's boot firmware would tell the driver. All addresses are bus addresses. */
struct ape_board {
  /* PCI configuration space, or 0 on a bus that has none. */
  uint64_t ecam;
  /* Where BAR 0 may go, or where the NIC is. */
  uint64_t nic_window;
  uint64_t nic_window_size;
  /* The GPU's control window, or 0. */
  uint64_t gpu;
  /* A write of n here raises interrupt n. */
  uint64_t interrupt_address;
  uint32_t max_payload;
  uint32_t max_read_request;
  uint32_t node;
  struct ape_torus torus;
};

#endif
