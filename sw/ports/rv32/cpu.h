/* The few things of an RV32 core that C cannot say. */
#ifndef APE_RV32_CPU_H
#define APE_RV32_CPU_H

#include <stdint.h>

#define INTERRUPT_TIMER (1U << 7)
#define INTERRUPT_EXTERNAL (1U << 11)
#define STATUS_INTERRUPTS (1U << 3)

#define CSR_SET(name, bits) __asm__ volatile("csrs " #name ", %0" : : "rK"(bits) : "memory")
#define CSR_CLEAR(name, bits) __asm__ volatile("csrc " #name ", %0" : : "rK"(bits) : "memory")
#define CSR_READ(name, value) __asm__ volatile("csrr %0, " #name : "=r"(value))

static inline volatile uint32_t* device_word(uint32_t address) {
  return (volatile uint32_t*)address;  // NOLINT(performance-no-int-to-ptr)
}

static inline void wait_for_interrupt(void) { __asm__ volatile("wfi" : : : "memory"); }

/* The hint for a loop that polls. To a core that does not know it, it is a fence that orders
 * nothing.
 */
static inline void pause_hint(void) { __asm__ volatile(".word 0x0100000F" : : : "memory"); }

static inline void order_writes_before_device(void) {
  __asm__ volatile("fence w, o" : : : "memory");
}

static inline uint64_t read_cycles(void) {
  for (;;) {
    uint32_t high = 0;
    uint32_t low = 0;
    uint32_t again = 0;
    CSR_READ(mcycleh, high);
    CSR_READ(mcycle, low);
    CSR_READ(mcycleh, again);
    if (high == again) return (uint64_t)high << 32 | low;
  }
}

#endif
