/* The RV32 board, as both its software and the simulator see it. The addresses are those of QEMU's
 * `virt`, which has nothing where the `board` device of the register description is. */
#ifndef APE_RV32_BOARD_H
#define APE_RV32_BOARD_H

#include <stdint.h>

#define APE_RV32_FINISHER 0x00100000U
#define APE_RV32_SERVICES 0x00110000U
#define APE_RV32_CLINT 0x02000000U
#define APE_RV32_PLIC 0x0C000000U
#define APE_RV32_UART 0x10000000U
#define APE_RV32_RAM 0x80000000U

/* The exit code goes in the upper half of a failure. */
#define APE_RV32_FINISH_PASS 0x5555U
#define APE_RV32_FINISH_FAIL 0x3333U
#define APE_RV32_FINISH_RESET 0x7777U

/* Sources of the PLIC. Message n of the bus is source APE_RV32_FIRST_MESSAGE + n. */
#define APE_RV32_UART_SOURCE 10U
#define APE_RV32_FIRST_MESSAGE 32U

/* The loader leaves this near the top of RAM. Programs hold its layout, so it may only grow at its
 * end. Pointers are written as 32-bit addresses. */
struct ape_boot {
  uint32_t size;
  /* To a `struct ape_board`. */
  uint32_t board;
  uint32_t argc;
  uint32_t argv;
  /* RAM below this is the program's. */
  uint32_t free_end;
  uint32_t cycle_ps;
  /* The image for the NIC's core. Its size is 0 if there is none. */
  uint32_t firmware;
  uint32_t firmware_size;
  uint32_t firmware_entry;
  /* The program sets the rest. 0, or a string that completes "waiting for ...". */
  uint32_t waiting_for;
  /* 1 plus the vector of the interrupt for which it sleeps, or 0. */
  uint32_t awaited_vector;
  /* Not 0 while the timer only guards against a lost interrupt, so that nothing comes of it unless
   * DMA has reached the node. */
  uint32_t timer_is_precaution;
};

#endif
