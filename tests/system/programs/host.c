/* What a native program can do to its host: use the C library, wait in vain, crash and hang. */
#define _GNU_SOURCE
#include <assert.h>
#include <err.h>
#include <errno.h>
#include <error.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

/* Volatile, so that the compiler neither warns of the faults nor removes them. */
static volatile int zero;
static char* volatile pointer;

static bool is_culprit(void) { return ape_node() == 1 || asked_for("everywhere"); }
static void let_others_run(void) { ape_compute_ns(1000); }

static void own_state(void) {
  static unsigned counter = 10;
  char text[] = "a,b";
  char* block = calloc(1, 100);
  counter += ape_node();
  block[0] = (char)ape_node();
  text[2] += (char)ape_node();
  srand(ape_node() + 1);
  srand48(ape_node());
  strtok(text, ",");
  errno = (int)ape_node() + 1;
  let_others_run();
  CHECK(errno == (int)ape_node() + 1);
  CHECK(counter == 10 + ape_node() && block[0] == (char)ape_node());
  CHECK(strtok(NULL, ",")[0] == 'b' + (char)ape_node());
  const long drawn[] = {rand(), lrand48(), mrand48()};
  let_others_run();
  srand(ape_node() + 1);
  srand48(ape_node());
  CHECK(rand() == drawn[0] && lrand48() == drawn[1] && mrand48() == drawn[2]);
}

static void heap(void) {
  char* block = strcpy(malloc(4), "abc");
  block = realloc(block, 1024 * KIB);
  CHECK(strcmp(block, "abc") == 0);
  free(block);
  free(realloc(strdup("from the C library"), 100));
  void* aligned = NULL;
  CHECK(posix_memalign(&aligned, GPU_PAGE, 1) == 0 && (uintptr_t)aligned % GPU_PAGE == 0);
  CHECK(calloc(SIZE_MAX / 2 + (size_t)zero, 4 + (size_t)zero) == NULL && errno == ENOMEM);
  char text[] = "longer than its buffer\n";
  size_t size = 2;
  block = malloc(size);
  CHECK(getline(&block, &size, fmemopen(text, sizeof text, "r")) > 0 && strcmp(block, text) == 0);

  /* A block that is freed while registered is not handed out again. */
  ape_t* ape = open_plain();
  ape_buffer_t* buffer = NULL;
  pointer = calloc(1, 1000);
  OK(ape_register(ape, pointer, 1000, APE_ALL_ACCESS, &buffer));
  const uintptr_t pinned = (uintptr_t)pointer;
  free(pointer);
  CHECK((uintptr_t)malloc(1000) != pinned);
}

static void console(void) {
  printf("node %u", ape_node());
  let_others_run();
  fputs(" err", stderr);
  CHECK(write(STDOUT_FILENO, " write", 6) == 6);
  dprintf(STDERR_FILENO, " %s", "dprintf");
  errno = ENOENT;
  perror(" perror");
}

static void redirect(void) {
  if (is_culprit()) CHECK(freopen("log", "w", stdout) != NULL);
  let_others_run();
}

static void try_to_fork(void) { CHECK(fork() == -1 && errno == ENOSYS); }

static void clocks(void) {
  struct timespec precise;
  struct timeval coarse;
  sleep(2);
  usleep(100000);
  nanosleep(&(struct timespec){0, 100 * NS_PER_MS}, NULL);
  clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){0, 100 * NS_PER_MS}, NULL);
  CHECK(now_ns() / (10 * NS_PER_MS) == 230);
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){3, 5000}, NULL);
  CHECK(now_ns() == 3000005000 && time(NULL) == 3 && clock() == 3000005);
  CHECK(clock_gettime(CLOCK_MONOTONIC, &precise) == 0 && precise.tv_nsec == 5000);
  CHECK(timespec_get(&precise, TIME_UTC) == TIME_UTC && precise.tv_sec == 3);
  CHECK(gettimeofday(&coarse, NULL) == 0 && coarse.tv_sec == 3 && coarse.tv_usec == 5);
}

static void say_goodbye(void) { printf("goodbye"); }

static void exits(void) {
  atexit(say_goodbye);
  if (ape_node() == 0) exit(10);
  if (ape_node() == 1) _exit(11);
  if (ape_node() == 2) errx(12, "errx");
  if (ape_node() == 3) error(13, ENOENT, "error %d", 13);
  let_others_run();
}

static void wait_in_every_way(void) {
  static uint32_t word;
  ape_t* ape = open_with((struct ape_options){.commands = 1, .interrupts = ape_node() == 1});
  struct ape_event event;
  if (ape_node() == 1) OK(ape_post_receive(ape, TRANSFER(NULL)));
  if (ape_node() <= 1) ape_wait(ape, &event);
  if (ape_node() == 2) ape_hear(ape, 7, 5, NULL);
  if (ape_node() == 3) ape_barrier(ape);
  if (ape_node() == 4) ape_wait_memory(&word, 0);
  while (ape_node() == 5 && ape_poll(ape, &event) != APE_OK) continue;
  while (ape_node() == 6) sched_yield();
}

static void submit_and_sleep(void) {
  static uint32_t word;
  ape_t* ape = open_plain();
  compute_until_ns(NS_PER_MS);
  OK(ape_post_receive(ape, TRANSFER(NULL)));
  ape_wait_memory(&word, 0);
}

static void retry_a_full_ring(void) {
  ape_t* ape = open_plain();
  for (;;) ape_put(ape, TRANSFER(NULL));
}

static void poll_between_computing(void) {
  ape_t* ape = open_plain();
  for (struct ape_event event; ape_poll(ape, &event) != APE_OK;) ape_compute_ns(500);
}

static void wait_again_and_again(void) {
  ape_t* ape = open_plain();
  for (struct ape_event event; ape_wait_for(ape, &event, 1000) != APE_OK;) continue;
}

static void sleep_for_ever(void) {
  while (zero == 0) usleep(10);
}

/* Node 0 sleeps in one piece for longer than node 1 is trusted to sleep in many. */
static void late_flag(void) {
  static volatile uint32_t flag;
  ape_t* ape = open_plain();
  ape_buffer_t* buffer = NULL;
  OK(ape_register(ape, (void*)&flag, sizeof flag, APE_ALL_ACCESS, &buffer));
  const struct ape_remote remote = swap(ape, buffer, 1 - ape_node(), 1 - ape_node());
  if (ape_node() == 0) {
    sleep(200);
    flag = 1;
    OK(ape_put(ape, TRANSFER(buffer, 0, sizeof flag, remote)));
  }
  while (!flag) usleep(10);
  CHECK(time(NULL) == 200);
}

static void interrupt(void) {
  if (ape_node() == 0) ape_hear(open_plain(), 1, 5, NULL);
  if (ape_node() == 2) return;
  usleep(1000);
  raise(SIGINT);
  for (const bool stuck = asked_for("stuck"); stuck && zero == 0;) continue;
  sleep_for_ever();
}

/* Each part lasts several message time-outs, with nothing else going on. */
static void long_but_finite(void) {
  ape_t* ape = open_plain();
  struct ape_event event;
  for (int i = 0; i < 50000; ++i) {
    ape_compute_ns(100000);
    GIVES(APE_ERR_NO_EVENT, ape_poll(ape, &event));
  }
  for (int i = 0; i < 5000000; ++i) usleep(1);
  for (const time_t end = time(NULL) + 5; time(NULL) < end;) {
    GIVES(APE_ERR_NO_EVENT, ape_poll(ape, &event));
  }
  for (int i = 0; i < 5; ++i) GIVES(APE_ERR_NO_EVENT, ape_wait_for(ape, &event, 1000000000));
}

static void late_message(void) {
  ape_t* ape = open_plain();
  if (ape_node() == 0) {
    sleep(100);
    OK(ape_put(ape, TRANSFER(NULL, .remote.node = 1, .flags = APE_NOTIFY)));
  }
  for (struct ape_event event; ape_poll(ape, &event) != APE_OK;) continue;
  CHECK(now_ns() / NS_PER_MS == 100000);
}

static void barriers(void) {
  ape_t* ape = open_plain();
  for (;;) OK(ape_barrier(ape));
}

static void wait_for_a_failed_node(void) {
  ape_t* ape = open_plain();
  if (is_culprit()) errx(7, "no input");
  ape_hear(ape, 1, 0, NULL);
}

static void null_pointer(void) {
  if (is_culprit()) *pointer = 1;
}

static int recurse(int depth) {
  volatile char frame[100 * KIB] = {(char)depth};
  return depth == INT_MAX ? 0 : recurse(depth + 1) + frame[0];
}

static void stack_overflow(void) {
  if (is_culprit()) recurse(0);
}

static void failed_assertion(void) { assert(!is_culprit()); }

static void double_free(void) {
  pointer = malloc(10);
  free(pointer);
  if (is_culprit()) free(pointer);
}

static void realloc_after_free(void) {
  pointer = malloc(10);
  free(pointer);
  if (is_culprit()) pointer = realloc(pointer, 20);
}

static void heap_overflow(void) {
  pointer = malloc(10);
  if (is_culprit()) pointer[10] = 1;
}

static void signed_overflow(void) {
  zero = is_culprit();
  zero = INT_MAX + zero;
}

static void never_yield(void) {
  ape_compute_ns(1000);
  alarm(0);
  for (const bool stuck = is_culprit(); stuck && zero == 0;) continue;
}

static void stop_here(unsigned square) { printf("%u\n", square); }

unsigned global_cube;

static void debugged(void) {
  global_cube = ape_node() * ape_node() * ape_node();
  stop_here(ape_node() * ape_node());
}

int main(int argc, char** argv) {
  static const struct scenario scenarios[] = {
      SCENARIO(own_state),
      SCENARIO(heap),
      SCENARIO(console),
      SCENARIO(redirect),
      SCENARIO(try_to_fork),
      SCENARIO(clocks),
      SCENARIO(exits),
      SCENARIO(wait_in_every_way),
      SCENARIO(submit_and_sleep),
      SCENARIO(retry_a_full_ring),
      SCENARIO(poll_between_computing),
      SCENARIO(wait_again_and_again),
      SCENARIO(sleep_for_ever),
      SCENARIO(late_flag),
      SCENARIO(interrupt),
      SCENARIO(long_but_finite),
      SCENARIO(late_message),
      SCENARIO(barriers),
      SCENARIO(wait_for_a_failed_node),
      SCENARIO(null_pointer),
      SCENARIO(stack_overflow),
      SCENARIO(failed_assertion),
      SCENARIO(double_free),
      SCENARIO(realloc_after_free),
      SCENARIO(heap_overflow),
      SCENARIO(signed_overflow),
      SCENARIO(never_yield),
      SCENARIO(debugged),
  };
  return argc > 1 ? run_scenario(scenarios, COUNT(scenarios), argv) : 2;
}
