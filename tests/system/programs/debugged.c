/* What the tests of the GDB server stop in. It is for the RV32 board. */
#include "driver/internal.h"
#include "lib/system.h"
#include "ports/rv32/board.h"
#include "ports/rv32/cpu.h"
#include "scenario.h"

#define APART __attribute__((noipa))

volatile uint32_t counter, inbox, released, answer = 42;

static uint32_t core_register(uint32_t offset) {
  return ape_system_device()->core.address + offset;
}

/* Both start with their access. The second has another right behind it. */
APART uint32_t load(uint32_t address) { return *device_word(address); }
uint32_t load_twice(uint32_t address);
__asm__(".text\n.globl load_twice\nload_twice: lw a1, (a0)\nsecond_load: lw a0, (a0)\nret");

void doze(void);
__asm__(".text\n.globl doze\ndoze: wfi\nawake: ret");

void call_handler(void);
__asm__(
    ".text\n.globl call_handler\ncall_handler: la t0, handler\ncsrrw t1, mtvec, t0\n"
    "the_ecall: ecall\nafter_ecall: csrw mtvec, t1\nret\n"
    ".balign 4\nhandler: la t0, after_ecall\ncsrw mepc, t0\nmret");

APART int twice(int value) { return 2 * value; }
APART void marker(void) {}

/* Node n loads 20 + n times with each function, and all do so at about the same time. */
static void loads(void) {
  const uint32_t scratch = core_register(APE_CORE_SCRATCH);
  for (uint32_t round = 0; round < 20 + ape_node(); ++round) {
    *device_word(scratch) = round;
    CHECK(load(scratch) == round && load_twice(scratch) == round);
    ++counter;
  }
}

static void steps(void) {
  const uint32_t scratch = core_register(APE_CORE_SCRATCH);
  *device_word(scratch) = 0x1234;
  printf("loaded %#lx\n", load(scratch));
  printf("loaded %#lx\n", load(scratch));
  call_handler();
  CSR_CLEAR(mstatus, STATUS_INTERRUPTS);
  *device_word(APE_RV32_CLINT + 0x4000) = *device_word(APE_RV32_CLINT + 0xBFF8) + 1000;
  *device_word(APE_RV32_CLINT + 0x4004) = 0;
  doze();
  CSR_SET(mstatus, STATUS_INTERRUPTS);
  exit(twice(answer) - 84);
}

static void put(void) {
  ape_t* ape = open_plain();
  static uint32_t outbox = 77;
  ape_buffer_t* buffer = NULL;
  OK(ape_register(ape, ape_node() == 0 ? &outbox : (void*)&inbox, 4, APE_ALL_ACCESS, &buffer));
  const struct ape_remote remote = swap(ape, buffer, 1 - ape_node(), 1 - ape_node());
  if (ape_node() == 0) OK(ape_put(ape, TRANSFER(buffer, .length = 4, .remote = remote)));
  if (ape_node() == 1) ape_wait_memory(&inbox, 0);
  OK(ape_flush(ape));
  marker();
}

/* A byte waits in the UART, and its interrupt in the PLIC. */
static void devices(void) {
  volatile uint8_t* uart = (volatile uint8_t*)APE_RV32_UART;
  CSR_CLEAR(mstatus, STATUS_INTERRUPTS);
  *device_word(APE_RV32_PLIC + 4 * APE_RV32_UART_SOURCE) = 1;
  *device_word(APE_RV32_PLIC + 0x2000) = 1U << APE_RV32_UART_SOURCE;
  uart[4] = 0x10;
  uart[1] = 1;
  uart[0] = 'x';
  marker();
  CHECK(*device_word(APE_RV32_PLIC + 0x200004) == APE_RV32_UART_SOURCE && uart[0] == 'x');
  uart[1] = uart[4] = 0;
}

static void spin(void) {
  while (!released) continue;
}

static void work(void) {
  while (!released) ++counter;
}

static void deadlock(void) {
  struct ape_event event;
  ape_wait(open_plain(), &event);
}

static void crash(void) {
  if (ape_node() == 1) load(0xBAD0000);
}

static void misuse(void) {
  for (int i = 0; ape_node() == 1 && i < 3; ++i) load(core_register(0x800));
}

int main(int argc, char** argv) {
  static const struct scenario scenarios[] = {
      SCENARIO(loads), SCENARIO(steps),    SCENARIO(put),   SCENARIO(devices), SCENARIO(spin),
      SCENARIO(work),  SCENARIO(deadlock), SCENARIO(crash), SCENARIO(misuse)};
  (void)argc;
  return run_scenario(scenarios, COUNT(scenarios), argv);
}
