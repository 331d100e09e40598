/* What the test programs share. Each is a set of scenarios, of which argv[1] names one. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <ape/ape.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define GIVES(status, call) gives(status, call, #call, __LINE__)
#define OK(call) GIVES(APE_OK, call)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SCENARIO(function) \
  { #function, function }
/* In order: buffer, offset, length, remote, remote offset, immediate, flags. */
#define TRANSFER(...) (&(struct ape_transfer){.buffer = __VA_ARGS__})

enum { KIB = 1024, GPU_PAGE = 64 * KIB, NS_PER_MS = 1000000, BLANK = 0xA5 };

struct scenario {
  const char* name;
  void (*run)(void);
};

/* The arguments after the scenario's name. */
static char** words;

static inline bool asked_for(const char* word) {
  for (char** it = words; *it; ++it) {
    if (strcmp(*it, word) == 0) return true;
  }
  return false;
}

/* The last line shows the test that a node got to the end. */
static inline int run_scenario(const struct scenario* scenarios, size_t count, char** argv) {
  for (size_t i = 0; argv[1] && i < count; ++i) {
    if (strcmp(argv[1], scenarios[i].name) != 0) continue;
    words = argv + 2;
    scenarios[i].run();
    puts("finished");
    return 0;
  }
  fputs("no such scenario\n", stderr);
  return 2;
}

static inline void check(bool holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: not %s\n", line, condition);
  exit(1);
}

static inline void gives(int expected, int status, const char* call, int line) {
  if (status == expected) return;
  fprintf(stderr, "line %d: '%s', not '%s', from %s\n", line, ape_strerror(status),
          ape_strerror(expected), call);
  exit(1);
}

static inline ape_t* open_with(struct ape_options options) {
  ape_t* ape = NULL;
  OK(ape_open(&ape, &options));
  return ape;
}

static inline ape_t* open_plain(void) { return open_with((struct ape_options){0}); }

static inline uint64_t now_ns(void) { return ape_time_ps() / 1000; }

/* Only on RV32 do the instructions around a wait take time. */
static inline bool has_lasted(uint64_t start_ns, uint64_t duration_ns) {
#ifdef __riscv
  return now_ns() - start_ns - duration_ns < 2000;
#else
  return now_ns() - start_ns == duration_ns;
#endif
}

static inline void compute_until_ns(uint64_t time) {
  CHECK(now_ns() <= time);
  ape_compute_ns(time - now_ns());
}

static inline unsigned char pattern(unsigned seed, size_t offset) {
  return (unsigned char)(((uint32_t)offset + seed * 7919U) * 2654435761U >> 24);
}

/* A registered buffer with unregistered margins, in host or GPU memory. `model` is what the buffer
 * should hold. */
struct area {
  unsigned char* model;
  size_t size;
  unsigned char* host;
  ape_gpu_t gpu;
  ape_buffer_t* buffer;
};
enum { MARGIN = 256 };

static inline void area_expect(struct area* area, size_t offset, size_t length, unsigned seed,
                               size_t source_offset) {
  for (size_t i = 0; i < length; ++i) area->model[offset + i] = pattern(seed, source_offset + i);
}

static inline struct area area_make(ape_t* ape, size_t size, bool on_gpu, unsigned access,
                                    unsigned seed) {
  const size_t whole = size + 2 * MARGIN;
  unsigned char* model = memset(malloc(whole), BLANK, whole);
  struct area area = {.model = model + MARGIN, .size = size, .host = malloc(whole)};
  area_expect(&area, 0, size, seed, 0);
  memcpy(area.host, model, whole);
  if (on_gpu) {
    OK(ape_gpu_alloc(whole, &area.gpu));
    OK(ape_gpu_store(area.gpu, model, whole));
    OK(ape_register_gpu(ape, area.gpu + MARGIN, size, access, &area.buffer));
  } else {
    OK(ape_register(ape, area.host + MARGIN, size, access, &area.buffer));
  }
  return area;
}

static inline bool area_is_right(const struct area* area) {
  const size_t whole = area->size + 2 * MARGIN;
  if (area->gpu) OK(ape_gpu_load(area->host, area->gpu, whole));
  return memcmp(area->host, area->model - MARGIN, whole) == 0;
}

/* Tells `to` of a buffer, and hears of the one that `from` tells. */
static inline struct ape_remote swap(ape_t* ape, const ape_buffer_t* buffer, unsigned to,
                                     unsigned from) {
  struct ape_remote remote;
  OK(ape_tell_buffer(ape, to, 0, buffer));
  OK(ape_hear_buffer(ape, from, 0, &remote));
  return remote;
}

#endif
