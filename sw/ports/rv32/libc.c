/* What picolibc leaves to the system: a console, a heap, time and exit. There are no files.
 * Each definition is weak, so that a program can bring its own. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "ports/rv32/rv32.h"

#define WEAK __attribute__((weak))
#define UART_STATUS 5
#define UART_STATUS_EMPTY 0x20
#define MILLION 1000000ULL
#define SECOND_PS (MILLION * MILLION)

static int fail(int error) {
  errno = error;
  return -1;
}

static int put(char letter, FILE* stream) {
  volatile uint8_t* uart = pointer_to(APE_RV32_UART);
  while (!(uart[UART_STATUS] & UART_STATUS_EMPTY)) continue;
  uart[0] = (uint8_t)letter;
  return (unsigned char)letter;
}

static int get(FILE* stream) { return _FDEV_EOF; }

// NOLINTNEXTLINE(misc-non-copyable-objects): picolibc's streams are defined so
static FILE console = FDEV_SETUP_STREAM(put, get, NULL, _FDEV_SETUP_RW);
WEAK FILE* const stdin = &console;
WEAK FILE* const stdout = &console;
WEAK FILE* const stderr = &console;

WEAK ssize_t write(int descriptor, const void* data, size_t size) {
  if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) return fail(EBADF);
  for (size_t done = 0; done < size; ++done) put(((const char*)data)[done], &console);
  return (ssize_t)size;
}

WEAK ssize_t read(int descriptor, void* data, size_t size) {
  return descriptor == STDIN_FILENO ? 0 : fail(EBADF);
}

WEAK int open(const char* path, int flags, ...) { return fail(ENOSYS); }
WEAK int close(int descriptor) { return fail(EBADF); }
WEAK off_t lseek(int descriptor, off_t offset, int whence) { return fail(ESPIPE); }
WEAK int unlink(const char* path) { return fail(ENOSYS); }

WEAK void* sbrk(ptrdiff_t more) {
  extern char __image_end[];
  static uintptr_t end = (uintptr_t)__image_end;
  const int64_t wanted = (int64_t)end + more;
  if (wanted < (uintptr_t)__image_end || wanted > ape_rv32_boot->free_end) {
    return pointer_to((uint32_t)fail(ENOMEM));
  }
  end += (uintptr_t)more;
  return pointer_to(end - (uintptr_t)more);
}

WEAK void _exit(int code) {
  ape_close_all();
  /* The finisher has 16 bits for the code, and a failure must not become a success in them. */
  const uint32_t kept = (uint16_t)code != 0 ? (uint16_t)code : UINT16_MAX;
  for (;;) {
    *device_word(APE_RV32_FINISHER) =
        code == 0 ? APE_RV32_FINISH_PASS : kept << 16 | APE_RV32_FINISH_FAIL;
  }
}

/* A trap, so that the run's diagnosis and a debugger both show who called. */
WEAK void abort(void) { __builtin_trap(); }
WEAK pid_t getpid(void) { return 1; }
WEAK int kill(pid_t process, int signal) { __builtin_trap(); }

WEAK int clock_gettime(clockid_t clock, struct timespec* time) {
  const uint64_t now = ape_system_time_ps();
  *time = (struct timespec){(time_t)(now / SECOND_PS), (long)(now % SECOND_PS / 1000)};
  return 0;
}

WEAK int gettimeofday(struct timeval* time, void* zone) {
  const uint64_t now = ape_system_time_ps();
  *time = (struct timeval){(time_t)(now / SECOND_PS), (suseconds_t)(now % SECOND_PS / MILLION)};
  return 0;
}

WEAK clock_t times(struct tms* spent) {
  *spent =
      (struct tms){.tms_utime = (clock_t)(ape_system_time_ps() / (SECOND_PS / CLOCKS_PER_SEC))};
  return spent->tms_utime;
}

WEAK int nanosleep(const struct timespec* time, struct timespec* left) {
  if (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= (long)(1000 * MILLION))
    return fail(EINVAL);
  const bool finite = (uint64_t)time->tv_sec < APE_FOREVER / SECOND_PS;
  ape_system_compute_ps(finite ? (uint64_t)time->tv_sec * SECOND_PS + (uint64_t)time->tv_nsec * 1000
                               : APE_FOREVER);
  ape_restart_stopped();
  return 0;
}

WEAK unsigned sleep(unsigned seconds) {
  return (unsigned)nanosleep(&(struct timespec){seconds, 0}, NULL);
}

WEAK int usleep(useconds_t microseconds) {
  ape_system_compute_ps(microseconds * MILLION);
  ape_restart_stopped();
  return 0;
}

WEAK int sched_yield(void) {
  ape_system_poll_missed("a PUT, it seems, spinning on sched_yield");
  ape_restart_stopped();
  return 0;
}
