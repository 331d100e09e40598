/* Interrupts, time, and the ways to wait.
 *
 * The handlers only note what has come. The driver's own handler runs later, where the library
 * sleeps or gives up the lock, so neither the driver nor picolibc is ever re-entered. */
#include "ports/rv32/rv32.h"

#define CLINT_DEADLINE (APE_RV32_CLINT + 0x4000)
#define CLINT_TICK_PS 100000U
#define PLIC_ENABLES (APE_RV32_PLIC + 0x2000)
#define PLIC_CLAIM (APE_RV32_PLIC + 0x200004)
#define VECTORS (APE_MAX_PROCESSES + 1)
/* Setting the timer and taking its interrupt must fit in a sleep. */
#define SLEEP_OVERHEAD_CYCLES 400

/* The last one never comes. */
static volatile bool pending[VECTORS + 1];
static volatile bool alarm_rang;

static bool locked;
static uint32_t handled_vector = VECTORS;
static void (*handler)(void*);
static void* handler_argument;

void ape_rv32_start_interrupts(void) {
  for (uint32_t source = APE_RV32_FIRST_MESSAGE; source < APE_RV32_FIRST_MESSAGE + VECTORS;
       ++source) {
    *device_word(APE_RV32_PLIC + 4 * source) = 1;
    if (source % 32 == 0) *device_word(PLIC_ENABLES + source / 8) = ~0U;
  }
  CSR_SET(mie, INTERRUPT_TIMER | INTERRUPT_EXTERNAL);
  CSR_SET(mstatus, STATUS_INTERRUPTS);
}

__attribute__((interrupt)) void ape_rv32_external_interrupt(void) {
  for (uint32_t source = 0; (source = *device_word(PLIC_CLAIM)) != 0;) {
    if (source - APE_RV32_FIRST_MESSAGE < VECTORS) pending[source - APE_RV32_FIRST_MESSAGE] = true;
    *device_word(PLIC_CLAIM) = source;
  }
}

__attribute__((interrupt)) void ape_rv32_timer_interrupt(void) {
  *device_word(CLINT_DEADLINE + 4) = ~0U;
  alarm_rang = true;
}

void ape_port_on_interrupt(struct ape_port* port, uint32_t vector, void (*function)(void*),
                           void* argument) {
  handled_vector = vector < VECTORS ? vector : VECTORS;
  handler = function;
  handler_argument = argument;
}

static bool handler_is_due(void) { return pending[handled_vector] && !locked; }

static bool serve_interrupts(void) {
  bool served = false;
  for (; handler_is_due(); served = true) {
    pending[handled_vector] = false;
    handler(handler_argument);
  }
  return served;
}

void ape_port_lock(struct ape_port* port) { locked = true; }

void ape_port_unlock(struct ape_port* port) {
  locked = false;
  serve_interrupts();
}

/* Between waits the upper half of the deadline is all ones, so it never expires half written. */
static void begin_wait(uint64_t deadline_ps, const char* what) {
  ape_rv32_boot->waiting_for = (uintptr_t)what;
  alarm_rang = false;
  if (deadline_ps == APE_FOREVER) return;
  const uint64_t tick = deadline_ps / CLINT_TICK_PS + (deadline_ps % CLINT_TICK_PS != 0);
  *device_word(CLINT_DEADLINE) = (uint32_t)tick;
  *device_word(CLINT_DEADLINE + 4) = (uint32_t)(tick >> 32);
}

static void end_wait(uint64_t deadline_ps) {
  if (deadline_ps != APE_FOREVER) *device_word(CLINT_DEADLINE + 4) = ~0U;
  ape_rv32_boot->waiting_for = 0;
}

/* An interrupt between the look and `wfi` would be slept through, so they stay off until after it.
 */
static bool sleep_until(uint32_t vector, bool for_handler_too) {
  CSR_CLEAR(mstatus, STATUS_INTERRUPTS);
  while (!pending[vector] && !alarm_rang && !(for_handler_too && handler_is_due())) {
    wait_for_interrupt();
    CSR_SET(mstatus, STATUS_INTERRUPTS);
    CSR_CLEAR(mstatus, STATUS_INTERRUPTS);
  }
  const bool came = pending[vector];
  pending[vector] = false;
  CSR_SET(mstatus, STATUS_INTERRUPTS);
  return came;
}

uint64_t ape_system_time_ps(void) { return read_cycles() * ape_rv32_boot->cycle_ps; }

/* The timer is coarse, so the end of the time is spun away on the cycle counter. */
static void let_time_pass(uint64_t picoseconds) {
  const uint64_t now = ape_system_time_ps();
  const uint64_t end = picoseconds < APE_FOREVER - now ? now + picoseconds : APE_FOREVER;
  const uint32_t spun_ps = CLINT_TICK_PS + SLEEP_OVERHEAD_CYCLES * ape_rv32_boot->cycle_ps;
  if (picoseconds > spun_ps) {
    begin_wait(end - spun_ps, NULL);
    sleep_until(VECTORS, false);
  }
  while (ape_system_time_ps() < end) continue;
}

void ape_port_delay_ns(struct ape_port* port, uint32_t nanoseconds) {
  let_time_pass((uint64_t)nanoseconds * 1000);
}

void ape_system_compute_ps(uint64_t picoseconds) {
  let_time_pass(picoseconds);
  serve_interrupts();
}

void ape_port_await_change(struct ape_port* port, const volatile uint32_t* word, uint32_t value,
                           const char* what) {
  begin_wait(APE_FOREVER, what);
  while (*word == value) pause_hint();
  end_wait(APE_FOREVER);
}

void ape_system_poll_missed(const char* what) {
  if (serve_interrupts()) return;
  begin_wait(APE_FOREVER, what);
  pause_hint();
  end_wait(APE_FOREVER);
}

void ape_system_await_change(const volatile uint32_t* word, uint32_t value, uint64_t deadline_ps,
                             const char* what) {
  begin_wait(deadline_ps, what);
  while (*word == value && !alarm_rang && !handler_is_due()) pause_hint();
  end_wait(deadline_ps);
  serve_interrupts();
}

bool ape_system_await_interrupt(uint32_t vector, uint64_t deadline_ps, uint64_t patience_ps,
                                const char* what) {
  const uint64_t now = ape_system_time_ps();
  const bool patience_ends_first = deadline_ps > now && patience_ps < deadline_ps - now;
  const uint64_t end_ps = patience_ends_first ? now + patience_ps : deadline_ps;
  ape_rv32_boot->timer_is_precaution = deadline_ps == APE_FOREVER;
  begin_wait(end_ps, what);
  ape_rv32_boot->awaited_vector = vector + 1;
  const bool came = sleep_until(vector < VECTORS ? vector : VECTORS, true);
  ape_rv32_boot->awaited_vector = 0;
  end_wait(end_ps);
  ape_rv32_boot->timer_is_precaution = false;
  serve_interrupts();
  return came;
}
