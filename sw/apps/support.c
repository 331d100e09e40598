#include "apps/support.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ape/registers.h"

#define UNTOUCHED 0xA5

void must(int status, const char* call) {
  if (status == APE_OK) return;
  fprintf(stderr, "%.*s: %s\n", (int)strcspn(call, "("), call, ape_strerror(status));
  exit(1);
}

void* must_allocate(size_t size) {
  void* memory = calloc(1, size);
  if (!memory) must(APE_ERR_NO_MEMORY, "calloc");
  return memory;
}

uint64_t parse_number(const char* text, const char* name, uint64_t least, uint64_t most) {
  char* end = NULL;
  errno = 0;
  const uint64_t value = strtoull(text, &end, 10);
  if (errno != 0 || text[0] < '0' || text[0] > '9' || *end || value < least || value > most) {
    fprintf(stderr, "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'\n", name,
            least, most, text);
    exit(2);
  }
  return value;
}

struct memory memory_create(ape_t* ape, size_t size, bool on_gpu, unsigned access) {
  return memory_adopt(ape, must_allocate(size), size, on_gpu, access);
}

struct memory memory_adopt(ape_t* ape, void* bytes, size_t size, bool on_gpu, unsigned access) {
  if (!bytes) must(APE_ERR_NO_MEMORY, "malloc");
  struct memory memory = {.bytes = bytes, .size = size};
  if (on_gpu) {
    MUST(ape_gpu_alloc(size, &memory.gpu));
    MUST(ape_register_gpu(ape, memory.gpu, size, access, &memory.buffer));
  } else {
    MUST(ape_register(ape, memory.bytes, size, access, &memory.buffer));
  }
  return memory;
}

void memory_destroy(struct memory* memory) {
  MUST(ape_deregister(memory->buffer));
  if (memory->gpu) MUST(ape_gpu_free(memory->gpu));
  free(memory->bytes);
}

void memory_store(struct memory* memory) {
  if (memory->gpu) MUST(ape_gpu_store(memory->gpu, memory->bytes, memory->size));
}

void memory_load(struct memory* memory) {
  if (memory->gpu) MUST(ape_gpu_load(memory->bytes, memory->gpu, memory->size));
}

void memory_clear(struct memory* memory) {
  memset(memory->bytes, UNTOUCHED, memory->size);
  memory_store(memory);
}

static uint64_t scramble(uint64_t value) {
  value = (value ^ value >> 32) * 0xD6E8FEB86659FD93U;
  return value ^ value >> 32;
}

/* No word depends on the one before, so a processor works on several at once. */
void fill_random(unsigned char* bytes, size_t size, uint64_t seed) {
  const uint64_t step = 0x9E3779B97F4A7C15U;
  uint64_t counter = scramble((seed + 1) * step);
  for (; size >= sizeof counter; size -= sizeof counter, bytes += sizeof counter) {
    const uint64_t word = scramble(counter += step);
    memcpy(bytes, &word, sizeof word);
  }
  const uint64_t last = scramble(counter + step);
  memcpy(bytes, &last, size);
}

enum fill parse_fill(const char* name) {
  return strcmp(name, "zero") == 0    ? FILL_ZERO
         : strcmp(name, "magic") == 0 ? FILL_MAGIC
                                      : FILL_RANDOM;
}

void fill_message(unsigned char* bytes, size_t size, enum fill fill, uint64_t seed) {
  static const uint64_t magic = APE_MAGIC;
  if (fill == FILL_RANDOM) {
    fill_random(bytes, size, seed);
  } else if (fill == FILL_ZERO) {
    memset(bytes, 0, size);
  } else {
    for (size_t i = 0; i < size; ++i) bytes[i] = (unsigned char)(magic >> 8 * (i % 8));
  }
}

bool same_bytes(const unsigned char* found, const unsigned char* expected, size_t size,
                const char* what) {
  return same_bytes_at(found, 0, expected, size, what);
}

bool same_bytes_at(const unsigned char* whole, size_t start, const unsigned char* expected,
                   size_t size, const char* what) {
  const unsigned char* found = whole + start;
  if (memcmp(found, expected, size) == 0) return true;
  size_t offset = 0;
  while (found[offset] == expected[offset]) ++offset;
  fprintf(stderr, "%s: byte %zu is %#04x, not %#04x\n", what, start + offset, found[offset],
          expected[offset]);
  return false;
}

void report(unsigned index, const char* name, uint64_t value) {
  char full_name[48];
  snprintf(full_name, sizeof full_name, "%u.%s", index, name);
  ape_metric(full_name, (double)value);
}

struct ape_event await_arrival(ape_t* ape) {
  struct ape_event event;
  do {
    MUST(ape_wait(ape, &event));
  } while (event.kind == APE_EVENT_DONE);
  return event;
}

uint64_t sum_at_node_0(ape_t* ape, uint32_t tag, uint64_t value) {
  const unsigned node = ape_node();
  for (unsigned child = 2 * node + 1; child <= 2 * node + 2 && child < ape_nodes(); ++child) {
    uint64_t part = 0;
    MUST(ape_hear(ape, child, tag, &part));
    value += part;
  }
  if (node != 0) MUST(ape_tell(ape, (node - 1) / 2, tag, value));
  return value;
}
