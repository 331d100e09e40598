/* The rest of the C library that would otherwise be common to all nodes, or run on the wall clock.
 * heap.c says how the calls get here. */
#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "ape/ape.h"
#include "lib/system.h"
#include "ports/native/native.h"

#define MOST_EXIT_HANDLERS 64
#define NS_PER_SECOND 1000000000U

static void (*exit_handlers[MOST_EXIT_HANDLERS])(void);
static unsigned exit_handler_count;

int __wrap_atexit(void (*handler)(void)) {
  if (exit_handler_count == MOST_EXIT_HANDLERS) return -1;
  exit_handlers[exit_handler_count++] = handler;
  return 0;
}

void __wrap__exit(int code) {
  ape_close_all();
  HOST.halt(code);
}

void __wrap__Exit(int code) { __wrap__exit(code); }
void __wrap_quick_exit(int code) { __wrap__exit(code); }

/* In a program built with --coverage. A destructor would call it, but those never run. */
__attribute__((weak)) void __gcov_exit(void);

void __wrap_exit(int code) {
  while (exit_handler_count > 0) exit_handlers[--exit_handler_count]();
  if (__gcov_exit) __gcov_exit();
  __wrap__exit(code);
}

void __wrap_err(int code, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vwarn(format, arguments);
  va_end(arguments);
  __wrap_exit(code);
}

void __wrap_errx(int code, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vwarnx(format, arguments);
  va_end(arguments);
  __wrap_exit(code);
}

void __wrap_error(int code, int error_number, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s: ", program_invocation_short_name);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  if (error_number != 0) fprintf(stderr, ": %s", strerror(error_number));
  fputc('\n', stderr);
  if (code != 0) __wrap_exit(code);
}

/* NULL unless the descriptor is one of the console's. */
static FILE* console_stream(int descriptor) {
  return descriptor == STDOUT_FILENO ? stdout : descriptor == STDERR_FILENO ? stderr : NULL;
}

ssize_t __real_write(int descriptor, const void* data, size_t size);

ssize_t __wrap_write(int descriptor, const void* data, size_t size) {
  FILE* stream = console_stream(descriptor);
  return stream ? (ssize_t)fwrite(data, 1, size, stream) : __real_write(descriptor, data, size);
}

static int print_to(int descriptor, const char* format, va_list arguments) {
  FILE* stream = console_stream(descriptor);
  return stream ? vfprintf(stream, format, arguments) : vdprintf(descriptor, format, arguments);
}

int __wrap_dprintf(int descriptor, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int printed = print_to(descriptor, format, arguments);
  va_end(arguments);
  return printed;
}

/* What _FORTIFY_SOURCE makes of dprintf. */
int __wrap___dprintf_chk(int descriptor, int level, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int printed = print_to(descriptor, format, arguments);
  va_end(arguments);
  return printed;
}

FILE* __real_freopen(const char* path, const char* mode, FILE* stream);

/* The C library crashes on reopening a stream that has no descriptor, as a console's has not. */
FILE* __wrap_freopen(const char* path, const char* mode, FILE* stream) {
  FILE** standard = stream == stdout ? &stdout : stream == stderr ? &stderr : NULL;
  if (!standard || fileno(stream) >= 0) return __real_freopen(path, mode, stream);
  FILE* opened = path ? fopen(path, mode) : stream;
  if (opened) *standard = opened;
  return opened;
}

FILE* __wrap_freopen64(const char* path, const char* mode, FILE* stream) {
  return __wrap_freopen(path, mode, stream);
}

/* The child would be a second simulator, writing the same results. */
pid_t __wrap_fork(void) {
  errno = ENOSYS;
  return -1;
}

/* The process has one such timer, and it is the watchdog's. */
unsigned __wrap_alarm(unsigned seconds) { return 0; }

static struct random_data* random_state(void) {
  static struct random_data state;
  static _Alignas(int32_t) char table[128];
  if (!state.state) initstate_r(1, table, sizeof table, &state);
  return &state;
}

long __wrap_random(void) {
  int32_t value = 0;
  random_r(random_state(), &value);
  return value;
}

void __wrap_srandom(unsigned seed) { srandom_r(seed, random_state()); }
int __wrap_rand(void) { return (int)__wrap_random(); }
void __wrap_srand(unsigned seed) { __wrap_srandom(seed); }

static struct drand48_data rand48_state;

void __wrap_srand48(long seed) { srand48_r(seed, &rand48_state); }

double __wrap_drand48(void) {
  double value = 0;
  drand48_r(&rand48_state, &value);
  return value;
}

long __wrap_lrand48(void) {
  long value = 0;
  lrand48_r(&rand48_state, &value);
  return value;
}

long __wrap_mrand48(void) {
  long value = 0;
  mrand48_r(&rand48_state, &value);
  return value;
}

char* __wrap_strtok(char* text, const char* separators) {
  static char* rest;
  return strtok_r(text, separators, &rest);
}

static uint64_t nanoseconds_in(const struct timespec* time) {
  return (uint64_t)time->tv_sec * NS_PER_SECOND + (uint64_t)time->tv_nsec;
}

int __wrap_nanosleep(const struct timespec* duration, struct timespec* remaining) {
  ape_compute_ns(nanoseconds_in(duration));
  return 0;
}

int __wrap_clock_nanosleep(clockid_t clock_id, int flags, const struct timespec* time,
                           struct timespec* remaining) {
  const uint64_t start = flags & TIMER_ABSTIME ? ape_time_ps() / 1000 : 0;
  if (nanoseconds_in(time) > start) ape_compute_ns(nanoseconds_in(time) - start);
  return 0;
}

int __wrap_usleep(useconds_t microseconds) {
  ape_compute_ns((uint64_t)microseconds * 1000);
  return 0;
}

unsigned __wrap_sleep(unsigned seconds) {
  ape_compute_ns((uint64_t)seconds * NS_PER_SECOND);
  return 0;
}

int __wrap_sched_yield(void) {
  ape_system_poll_missed("a PUT, spinning on sched_yield");
  ape_restart_stopped();
  return 0;
}

int __wrap_clock_gettime(clockid_t clock_id, struct timespec* now) {
  const uint64_t nanoseconds = ape_time_ps() / 1000;
  now->tv_sec = (time_t)(nanoseconds / NS_PER_SECOND);
  now->tv_nsec = (long)(nanoseconds % NS_PER_SECOND);
  return 0;
}

int __wrap_timespec_get(struct timespec* now, int base) {
  __wrap_clock_gettime(CLOCK_REALTIME, now);
  return base;
}

int __wrap_gettimeofday(struct timeval* now, void* zone) {
  struct timespec precise;
  __wrap_clock_gettime(CLOCK_REALTIME, &precise);
  *now = (struct timeval){precise.tv_sec, precise.tv_nsec / 1000};
  return 0;
}

time_t __wrap_time(time_t* result) {
  const time_t now = (time_t)(ape_time_ps() / 1000 / NS_PER_SECOND);
  if (result) *result = now;
  return now;
}

clock_t __wrap_clock(void) {
  return (clock_t)(ape_time_ps() / 1000 / (NS_PER_SECOND / CLOCKS_PER_SEC));
}
