/* Start-up, and the driver's port layer for the bare RV32 board. Bus addresses are the CPU's own.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ape/ape.h"
#include "ports/rv32/rv32.h"

#define PAGE_BYTES (1U << APE_HOST_PAGE_LOG2)
#define EXIT_STACK_BYTES 16384

volatile struct ape_boot* ape_rv32_boot;
static struct ape_device the_device;

/* For a debugger: `break FUNCTION if apevp_node == 3`. */
unsigned apevp_node;

int main(int argc, char** argv, char** environment);
void __libc_init_array(void);

/* Transfers of main's local variables may still run while exit waits for them. The gap keeps the
 * frames of exit out of their way. */
static __attribute__((noinline)) int run_main(int argc, char** argv) {
  volatile char gap[EXIT_STACK_BYTES];
  gap[0] = 0;
  return main(argc, argv, &argv[argc]) + gap[0];
}

void ape_rv32_start(struct ape_boot* boot) {
  const struct ape_board* board = pointer_to(boot->board);
  ape_rv32_boot = boot;
  apevp_node = board->node;
  ape_rv32_start_interrupts();
  __libc_init_array();
  /* There is one device, so the port keeps its state in globals. */
  const int status = ape_device_boot(&the_device, NULL, board);
  if (status != APE_OK) {
    fprintf(stderr, "the driver did not boot: %s\n", ape_strerror(status));
    exit(1);
  }
  ape_system_mark(APE_MARK_BOOTED);
  exit(run_main((int)boot->argc, pointer_to(boot->argv)));
}

struct ape_device* ape_system_device(void) {
  return &the_device;
}

uint32_t ape_port_read32(struct ape_port* port, uint64_t address) {
  return *device_word((uint32_t)address);
}

void ape_port_write32(struct ape_port* port, uint64_t address, uint32_t value) {
  order_writes_before_device();
  *device_word((uint32_t)address) = value;
}

void ape_port_write64(struct ape_port* port, uint64_t address, uint64_t value) {
  order_writes_before_device();
  *device_word((uint32_t)address) = (uint32_t)value;
  *device_word((uint32_t)address + 4) = (uint32_t)(value >> 32);
}

void* ape_port_alloc(struct ape_port* port, size_t size) { return calloc(1, size); }
void ape_port_free(struct ape_port* port, void* memory) { free(memory); }

static void tell_mapping(uint32_t command, const void* memory, size_t size, bool writable) {
  write_service(APE_SERVICES_DMA_RANGE, APE_PUT(APE_SERVICES_DMA_RANGE_LENGTH, size) |
                                            APE_PUT(APE_SERVICES_DMA_RANGE_WRITABLE, writable));
  write_service(command, (uintptr_t)memory);
}

bool ape_port_dma_alloc(struct ape_port* port, size_t size, struct ape_dma* dma) {
  /* Whole pages, so that nothing else becomes reachable with it. */
  const size_t whole = (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
  void* memory = whole >= size ? aligned_alloc(PAGE_BYTES, whole) : NULL;
  *dma = (struct ape_dma){0};
  if (!memory) return false;
  *dma = (struct ape_dma){memset(memory, 0, size), (uintptr_t)memory, size};
  tell_mapping(APE_SERVICES_DMA_MAP, memory, size, true);
  return true;
}

void ape_port_dma_free(struct ape_port* port, struct ape_dma* dma) {
  if (dma->memory) tell_mapping(APE_SERVICES_DMA_UNMAP, dma->memory, dma->size, false);
  free(dma->memory);
  *dma = (struct ape_dma){0};
}

uint32_t ape_port_page_offset(struct ape_port* port, const void* memory) {
  return (uintptr_t)memory % PAGE_BYTES;
}

bool ape_port_pin(struct ape_port* port, void* memory, size_t size, bool writable,
                  uint64_t* pages) {
  const uintptr_t start = (uintptr_t)memory;
  const uintptr_t end = (uintptr_t)ape_rv32_boot;
  if (start < APE_RV32_RAM || start >= end || size > end - start) return false;
  for (uintptr_t page = start - start % PAGE_BYTES; page < start + size; page += PAGE_BYTES) {
    *pages++ = page;
  }
  tell_mapping(APE_SERVICES_DMA_MAP, memory, size, writable);
  return true;
}

void ape_port_unpin(struct ape_port* port, void* memory, size_t size, const uint64_t* pages) {
  tell_mapping(APE_SERVICES_DMA_UNMAP, memory, size, false);
}

void ape_port_copy(struct ape_port* port, void* to, const void* from, size_t size) {
  memcpy(to, from, size);
}

bool ape_port_firmware(struct ape_port* port, struct ape_firmware* firmware) {
  *firmware = (struct ape_firmware){pointer_to(ape_rv32_boot->firmware),
                                    ape_rv32_boot->firmware_size, ape_rv32_boot->firmware_entry};
  return firmware->size != 0;
}

void ape_port_log(struct ape_port* port, enum ape_log_level level, const char* format, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  write_service(APE_SERVICES_LOG_LEVEL, level);
  write_service(APE_SERVICES_LOG, (uintptr_t)text);
}

void ape_system_metric(const char* name, double value) {
  uint32_t halves[2];
  memcpy(halves, &value, sizeof halves);
  write_service(APE_SERVICES_VALUE, halves[0]);
  write_service(APE_SERVICES_VALUE + 4, halves[1]);
  write_service(APE_SERVICES_METRIC, (uintptr_t)name);
}

void ape_system_mark(uint32_t mark) { write_service(APE_SERVICES_MARK, mark); }

/* Here the library's instructions take their own time. */
void ape_system_charge_submit(void) {}
void ape_system_charge_completion(void) {}
