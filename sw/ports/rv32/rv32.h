/* What the files of the RV32 port share. */
#ifndef APE_RV32_H
#define APE_RV32_H

#include "lib/system.h"
#include "ports/rv32/board.h"
#include "ports/rv32/cpu.h"

extern volatile struct ape_boot* ape_rv32_boot;

void ape_rv32_start_interrupts(void);

static inline void* pointer_to(uint32_t address) {
  return (void*)address;  // NOLINT(performance-no-int-to-ptr)
}

static inline void write_service(uint32_t offset, uint32_t value) {
  order_writes_before_device();
  *device_word(APE_RV32_SERVICES + offset) = value;
}

#endif
