/* What a firmware's main stands on: the device, the wait for a miss, and picolibc's console. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "ape/firmware.h"
#include "driver/bits.h"
#include "ports/rv32/cpu.h"

static uint32_t read_device(void* bus, uint32_t offset) {
  return *device_word(APE_PROCESSOR_DEVICE_BASE + offset);
}

static void write_device(void* bus, uint32_t offset, uint32_t value) {
  *device_word(APE_PROCESSOR_DEVICE_BASE + offset) = value;
}

const struct ape_firmware_io* ape_firmware_start(void) {
  static const struct ape_firmware_io io = {read_device, write_device, NULL};
  /* Interrupts as a whole stay off, so a miss only ends `wfi`, at no cost of a handler. */
  CSR_SET(mie, INTERRUPT_EXTERNAL);
  write_device(NULL, APE_SERVICE_BLOCK_OFFSET + APE_SERVICE_READY, 1);
  return &io;
}

void ape_firmware_await_miss(void) { wait_for_interrupt(); }

static int put(char letter, FILE* stream) {
  write_device(NULL, APE_SERVICE_BLOCK_OFFSET + APE_SERVICE_CONSOLE, (unsigned char)letter);
  return (unsigned char)letter;
}

// NOLINTNEXTLINE(misc-non-copyable-objects): picolibc's streams are defined so
static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
FILE* const stdout = &console;
FILE* const stderr = &console;

void _exit(int code) {
  for (;;) write_device(NULL, APE_SERVICE_BLOCK_OFFSET + APE_SERVICE_EXIT, (uint32_t)code);
}

void abort(void) { __builtin_trap(); }
