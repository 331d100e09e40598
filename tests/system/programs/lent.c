/* Node 1 takes back memory that it has registered. Then it PUTs to it, or with "read" from it. */
#define _GNU_SOURCE
#include <sys/mman.h>

#include "scenario.h"

enum { PAGE = 4 * KIB };

static ape_t* ape;
static ape_buffer_t* lent;

static void lend(void* memory, size_t size) {
  if (!ape) ape = open_plain();
  OK(ape_register(ape, memory, size, APE_ALL_ACCESS, &lent));
}

static void use(size_t size) {
  static char bytes[PAGE];
  ape_buffer_t* other = NULL;
  OK(ape_register(ape, memset(bytes, BLANK, size), size, APE_ALL_ACCESS, &other));
  OK(asked_for("read") ? ape_put(ape, TRANSFER(lent, 0, size, ape_share(other)))
                       : ape_put(ape, TRANSFER(other, 0, size, ape_share(lent))));
  OK(ape_flush(ape));
}

static __attribute__((noinline)) void lend_local(size_t size) {
  char local[size];
  lend(local, size);
  if (ape_node() == 0) use(size);
}

static void returned(void) {
  const size_t size = asked_for("small") ? 64 : PAGE;
  lend_local(size);
  if (ape_node() == 1) use(size);
}

static char* map(void* place) {
  return mmap(place, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void taken_back(void) {
  char* pages = map(NULL);
  lend(pages + PAGE, PAGE);
  if (ape_node() == 1) {
    if (asked_for("munmap")) CHECK(munmap(pages, 2 * PAGE) == 0);
    if (asked_for("mprotect")) CHECK(mprotect(pages, 2 * PAGE, PROT_NONE) == 0);
    if (asked_for("shrink")) CHECK(mremap(pages, 2 * PAGE, PAGE, 0) == pages);
    if (asked_for("move")) {
      CHECK(mremap(pages, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, map(NULL)) !=
            MAP_FAILED);
    }
  }
  use(PAGE);
}

/* The NIC never touches what has been taken back, though new buffers lie at the same addresses. */
static void harmless(void) {
  char* pages = map(NULL);
  lend(pages, PAGE);
  CHECK(munmap(pages + PAGE, PAGE) == 0);
  use(PAGE);
  CHECK(munmap(pages, PAGE) == 0);
  lend(map(pages), PAGE);
  use(PAGE);
  lend_local(PAGE);
  char local[PAGE + ape_node()];
  lend(local, PAGE);
  use(PAGE);
  CHECK(local[PAGE - 1] == (char)BLANK);
}

static void overwritten_stack(void) {
  static volatile char* volatile next;
  static unsigned left = 256;
  char local[16];
  if (ape_node() == 0) return;
  for (next = local; left > 0; --left) *next++ = (char)BLANK;
  abort();
}

int main(int argc, char** argv) {
  static const struct scenario scenarios[] = {SCENARIO(returned), SCENARIO(taken_back),
                                              SCENARIO(harmless), SCENARIO(overwritten_stack)};
  return argc > 1 ? run_scenario(scenarios, COUNT(scenarios), argv) : 2;
}
