/* What only a program on the RV32 board can show. */
#include <assert.h>
#include <errno.h>
#include <math.h>
#include <time.h>
#include <unistd.h>

#include "../scenario.h"

static __thread int thread_local_seven = 7;
static __thread int thread_local_zero;
static bool constructed;
static volatile uint32_t flag;

__attribute__((constructor)) static void construct(void) { constructed = true; }

static void c_library(void) {
  errno = EINVAL;
  CHECK(constructed && thread_local_seven++ == 7 && thread_local_zero++ == 0 && errno == EINVAL);
  CHECK(getchar() == EOF && fopen("file", "r") == NULL);
  CHECK(malloc(1 << 30) == NULL);
  sleep(2);
  CHECK(time(NULL) == 2);
  printf("%s %.3f\n", words[0], sqrt(ape_nodes()));
  ape_metric("third", 1.0 / 3);
}

static void computing(void) {
  for (uint64_t nanoseconds = 1; nanoseconds < 100 * NS_PER_MS; nanoseconds = 3 * nanoseconds + 1) {
    const uint64_t start = ape_time_ps();
    ape_compute_ns(nanoseconds);
    const uint64_t spent = (ape_time_ps() - start) / 1000;
    CHECK(spent >= nanoseconds && spent < nanoseconds + 300);
  }
}

/* Node 0 PUTs `data` over `target` of node 1, after a while. */
static void put_late(volatile void* target, const void* data, size_t length, unsigned delay_ms) {
  ape_t* ape = open_plain();
  ape_buffer_t* buffer = NULL;
  void* own = ape_node() == 0 ? (void*)data : (void*)target;
  OK(ape_register(ape, own, length, APE_REMOTE_WRITE, &buffer));
  const struct ape_remote remote = swap(ape, buffer, 1 - ape_node(), 1 - ape_node());
  if (ape_node() != 0) return;
  ape_compute_ns((uint64_t)delay_ms * NS_PER_MS);
  OK(ape_put(ape, TRANSFER(buffer, 0, length, remote)));
  OK(ape_flush(ape));
}

static void bare_polling(void) {
  static const uint32_t one = 1;
  put_late(&flag, &one, sizeof one, 500);
  while (ape_node() == 1 && !flag) continue;
  CHECK(now_ns() > 500 * NS_PER_MS && now_ns() < 501 * NS_PER_MS);
}

static __attribute__((naked, noinline)) int answer(void) { __asm__(".word 0x00100513; ret"); }

static void dma_into_code(void) {
  static const uint32_t load_42_into_a0 = 0x02A00513;
  int (*volatile call)(void) = answer;
  CHECK(call() == 1);
  put_late(answer, &load_42_into_a0, sizeof load_42_into_a0, 1);
  while (ape_node() == 1 && call() != 42) continue;
}

static __attribute__((noinline)) void scribble(volatile int* place) { *place = 1; }
static void wild_store(void) { scribble((int*)0x0BAD0000); }
static void wild_call(void) { ((void (*)(void))0x1234)(); }
static void failed_assertion(void) { assert(ape_nodes() == 0); }

static int recurse(int depth) {
  volatile char frame[100] = {0};
  return flag ? 0 : recurse(depth + 1) + frame[0];
}
static void stack_overflow(void) { recurse(0); }

static void trap_beside_a_busy_node(void) {
  if (ape_node() == 0) __asm__ volatile(".word 0xFFFFFFFF");
  for (;;) ++flag;
}

static void failure_beside_a_busy_node(void) {
  if (ape_node() == 0) exit(3);
  for (;;) ++flag;
}

static void copy_onto_registers(void) {
  void* (*volatile copy)(void*, const void*, size_t) = memcpy;
  copy((void*)0x40000010, "x", 1);
}

static void spin(void) {
  while (!flag) continue;
}

static void wait_for_nothing(void) {
  struct ape_event event;
  ape_wait(open_with((struct ape_options){.interrupts = ape_node()}), &event);
}

static void read_the_uart(void) {
  while (!(*(volatile uint8_t*)0x10000005 & 1)) continue;
}

int main(int argc, char** argv) {
  (void)argc;
  static const struct scenario scenarios[] = {SCENARIO(c_library),
                                              SCENARIO(computing),
                                              SCENARIO(bare_polling),
                                              SCENARIO(dma_into_code),
                                              SCENARIO(wild_store),
                                              SCENARIO(wild_call),
                                              SCENARIO(failed_assertion),
                                              SCENARIO(stack_overflow),
                                              SCENARIO(trap_beside_a_busy_node),
                                              SCENARIO(failure_beside_a_busy_node),
                                              SCENARIO(copy_onto_registers),
                                              SCENARIO(spin),
                                              SCENARIO(wait_for_nothing),
                                              SCENARIO(read_the_uart)};
  return run_scenario(scenarios, COUNT(scenarios), argv);
}
