/* The program behind `apevp bench`: bench KIND FROM TO PATH FILL SEED SIZE...
 *
 * Off the grids, where a node cannot work out a route, --via=FROM,NODE... comes before KIND. It
 * lists the nodes that measure the routers on the way.
 *
 * It reports raw times and counts as metrics named INDEX.NAME, where INDEX counts the sizes. Each
 * measurement runs twice, with the data checked both times; the first pass only warms the TLBs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ape/registers.h"
#include "apps/support.h"
#include "lib/diagnostics.h"
#include "lib/system.h"

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

enum { FIRST_SIZE_ARGUMENT = 7, TAG_BUFFER = 0, TAG_READY, TAG_DONE };

static ape_t* ape;
static bool is_from, is_to, gpu_source, gpu_target;
static unsigned peer;
static enum fill fill_kind;
static uint64_t seed;
static unsigned size_index;
static char* via;

static size_t clamp(size_t value, size_t least, size_t most) {
  return value < least ? least : value > most ? most : value;
}

/* A buffer of messages of `size` bytes each is made in pieces, so that its check needs room for
 * only one. The magic pattern starts again with each message. */
static size_t piece_bytes(size_t size) { return fill_kind == FILL_MAGIC ? size : 16 * KIB; }

/* Makes the piece at `start` of a buffer of `total` bytes, and returns its length. */
static size_t make_piece(unsigned char* piece, size_t start, size_t total, size_t size,
                         uint64_t variant) {
  const size_t length = clamp(total - start, 0, piece_bytes(size));
  fill_message(piece, length, fill_kind, seed * 4 + variant + ((uint64_t)start << 24));
  return length;
}

static void fill(unsigned char* bytes, size_t total, size_t size, uint64_t variant) {
  for (size_t done = 0; done < total;) done += make_piece(bytes + done, done, total, size, variant);
}

static void verify(struct memory* target, size_t size, uint64_t variant) {
  unsigned char* expected = must_allocate(clamp(target->size, 0, piece_bytes(size)));
  memory_load(target);
  for (size_t done = 0; done < target->size;) {
    const size_t length = make_piece(expected, done, target->size, size, variant);
    if (!same_bytes_at(target->bytes, done, expected, length, "the data check")) exit(1);
    done += length;
  }
  free(expected);
}

static void meet(uint32_t tag) {
  MUST(ape_tell(ape, peer, tag, 0));
  MUST(ape_hear(ape, peer, tag, NULL));
}

/* Both ends send from one kind of memory into the other, so both directions take the same path. */
static void measure_latency(size_t size) {
  const size_t rounds = clamp(256 * KIB / size, 2, 32);
  struct memory source = memory_create(ape, size, gpu_source, 0);
  struct memory target = memory_create(ape, size, gpu_target, APE_REMOTE_WRITE);
  struct ape_transfer put = {
      .buffer = source.buffer, .length = size, .flags = APE_NOTIFY | APE_PROFILE};
  MUST(ape_tell_buffer(ape, peer, TAG_BUFFER, target.buffer));
  MUST(ape_hear_buffer(ape, peer, TAG_BUFFER, &put.remote));

  for (uint64_t pass = 0; pass < 2; ++pass) {
    fill(source.bytes, size, size, 2 * pass + is_from);
    memory_store(&source);
    memory_clear(&target);
    ape_profile_clear();
    meet(TAG_READY);
    if (pass == TIMED) ape_measure_begin();
    const size_t puts = pass == WARM_UP ? 1 : rounds;
    uint64_t begun_ps = 0;
    uint64_t seen_ps = 0;
    for (size_t half = is_from ? 0 : 1, left = 2 * puts; left > 0; --left, ++half) {
      if (half % 2 == 0) {
        begun_ps += ape_time_ps();
        MUST(ape_put(ape, &put));
      } else {
        await_arrival(ape);
        seen_ps += ape_time_ps();
      }
    }
    if (pass == TIMED) ape_measure_end();
    MUST(ape_flush(ape));
    meet(TAG_DONE);
    verify(&target, size, 2 * pass + is_to);
    report(size_index, "puts", puts);
    report(size_index, "begun", begun_ps);
    report(size_index, "seen", seen_ps);
  }
#define REPORT_STAMP(value, name, text) report(size_index, name, ape_profile_sum_ps(value));
  APE_FOR_EACH_STAMP(REPORT_STAMP)
  memory_destroy(&source);
  memory_destroy(&target);
}

static unsigned next_listed(unsigned node, unsigned to) {
  for (char* rest = via;; ++rest) {
    const bool found = strtoul(rest, &rest, 10) == node;
    if (*rest != ',') return to;
    if (found) return (unsigned)strtoul(rest + 1, NULL, 10);
  }
}

/* On a grid, by the routes that the driver has programmed. */
static unsigned next_hop(unsigned node, unsigned to) {
  if (via) return next_listed(node, to);
  const struct ape_torus* torus = &ape_system_device()->board.torus;
  struct ape_routes routes;
  ape_torus_routes(torus, node, &routes);
  for (unsigned turn = 0; turn < 3; ++turn) {
    const unsigned dimension = torus->order[turn];
    const unsigned radix = ape_radix(dimension);
    const unsigned ahead =
        (ape_coordinate(to, dimension) + radix - ape_coordinate(node, dimension)) % radix;
    if (ahead == 0) continue;
    const bool plus = ahead <= APE_GET(routes.decode[dimension], APE_ROUTER_DECODE_PLUS_REACH);
    return ape_neighbour(node, dimension, plus ? 1 : -1);
  }
  return to;
}

static bool forwards(unsigned from, unsigned to) {
  unsigned node = next_hop(from, to);
  while (node != to && node != ape_node()) node = next_hop(node, to);
  return node != to;
}

/* Any link of the path may be the limit, so the nodes on it measure too, when the sender says. */
static void tell_forwarders(uint32_t tag) {
  for (unsigned node = next_hop(ape_node(), peer); node != peer; node = next_hop(node, peer)) {
    MUST(ape_tell(ape, node, tag, 0));
  }
}

static void measure_forwarding(unsigned from, int sizes) {
  MUST(ape_open(&ape, NULL));
  for (; sizes > 0; --sizes) {
    MUST(ape_hear(ape, from, TAG_READY, NULL));
    ape_measure_begin();
    MUST(ape_hear(ape, from, TAG_DONE, NULL));
    ape_measure_end();
  }
}

static void stream(struct ape_transfer put, size_t slots, size_t messages) {
  for (size_t message = 0; message < messages; ++message) {
    put.offset = put.remote_offset = message % slots * put.length;
    put.flags = message + 1 == messages ? APE_NOTIFY : 0;
    int status = ape_put(ape, &put);
    if (status == APE_ERR_RING_FULL) {
      struct ape_event event;
      MUST(ape_wait(ape, &event));
      status = ape_put(ape, &put);
    }
    must(status, "ape_put");
  }
}

/* From the first PUT's call until the target has seen the last. */
static void measure_bandwidth(size_t size) {
  const size_t messages = clamp(8 * MIB / size, 2, 4096);
  const size_t slots = clamp(256 * KIB / size, 1, messages);
  struct memory source = {0};
  struct memory target = {0};
  struct ape_transfer put = {.length = size};
  if (is_to) {
    target = memory_create(ape, slots * size, gpu_target, APE_REMOTE_WRITE);
    MUST(ape_tell_buffer(ape, peer, TAG_BUFFER, target.buffer));
  }
  if (is_from) {
    source = memory_create(ape, slots * size, gpu_source, 0);
    put.buffer = source.buffer;
    MUST(ape_hear_buffer(ape, peer, TAG_BUFFER, &put.remote));
  }
  for (uint64_t pass = 0; pass < 2; ++pass) {
    if (is_to) memory_clear(&target);
    if (is_from) {
      fill(source.bytes, source.size, size, pass);
      memory_store(&source);
    }
    if (is_from && pass == TIMED) tell_forwarders(TAG_READY);
    meet(TAG_READY);
    if (pass == TIMED) ape_measure_begin();
    if (is_from) {
      report(size_index, "begun", ape_time_ps());
      report(size_index, "puts", messages);
      stream(put, slots, pass == WARM_UP ? slots : messages);
    }
    if (is_to) {
      await_arrival(ape);
      report(size_index, "seen", ape_time_ps());
    }
    MUST(ape_flush(ape));
    if (pass == TIMED) ape_measure_end();
    if (is_to) verify(&target, size, pass);
  }
  if (is_from) tell_forwarders(TAG_DONE);
  if (is_from) memory_destroy(&source);
  if (is_to) memory_destroy(&target);
}

static void measure_bus(size_t size, bool write) {
  const size_t stride = (size + APE_TEST_ALIGNMENT - 1) / APE_TEST_ALIGNMENT * APE_TEST_ALIGNMENT;
  const size_t transfers = clamp(4 * MIB / size, 2, 32768);
  const size_t slots = clamp(256 * KIB / stride, 1, transfers);
  /* The NIC's test needs a window that starts on a page. */
  const size_t page = (size_t)1 << APE_HOST_PAGE_LOG2;
  void* bytes = aligned_alloc(page, (slots * stride + page - 1) / page * page);
  struct memory window =
      memory_adopt(ape, bytes, slots * stride, write ? gpu_target : gpu_source, APE_LOCAL_WRITE);
  unsigned char* expected = must_allocate(window.size);
  fill(window.bytes, window.size, stride, 0);
  memory_store(&window);
  memcpy(expected, window.bytes, window.size);

  struct ape_bus_test test = {
      .write = write, .length = (uint32_t)size, .transfers = (uint32_t)transfers};
  ape_measure_begin();
  MUST(ape_run_bus_test(window.buffer, &test));
  ape_measure_end();
  uint32_t checksum = 0;
  for (size_t transfer = 0; transfer < transfers; ++transfer) {
    const size_t start = transfer % slots * stride;
    for (size_t offset = start; offset < start + size; ++offset) {
      if (write) expected[offset] = (unsigned char)(1 + offset % 251);
      checksum += (uint32_t)(offset + 1) * expected[offset];
    }
  }
  memory_load(&window);
  if (!same_bytes(window.bytes, expected, window.size, "the data check")) exit(1);
  if (checksum != test.checksum) {
    fprintf(stderr, "the data check: the NIC's checksum of what it moved is wrong\n");
    exit(1);
  }
  report(size_index, "puts", transfers);
  report(size_index, "seen", test.elapsed_ps);
  free(expected);
  memory_destroy(&window);
}

int main(int argc, char** argv) {
  if (argc > 1 && strncmp(argv[1], "--via=", 6) == 0) {
    via = *++argv + 6;
    --argc;
  }
  if (argc <= FIRST_SIZE_ARGUMENT) return 2;
  const char* kind = argv[1];
  const unsigned from = (unsigned)parse_number(argv[2], "FROM", 0, ape_nodes() - 1);
  const unsigned to = (unsigned)parse_number(argv[3], "TO", 0, ape_nodes() - 1);
  is_from = ape_node() == from;
  is_to = ape_node() == to;
  peer = is_from ? to : from;
  gpu_source = strncmp(argv[4], "gpu-", 4) == 0;
  gpu_target = strstr(argv[4], "-gpu") != NULL;
  fill_kind = parse_fill(argv[5]);
  seed = parse_number(argv[6], "SEED", 0, UINT64_MAX);
  if (strcmp(kind, "bandwidth") == 0 && forwards(from, to)) {
    measure_forwarding(from, argc - FIRST_SIZE_ARGUMENT);
  }
  if (!is_from && !is_to) return 0;

  MUST(ape_open(&ape, &(struct ape_options){.commands = 256, .completions = 1024}));
  for (size_index = 0; FIRST_SIZE_ARGUMENT + size_index < (unsigned)argc; ++size_index) {
    const size_t size = parse_number(argv[FIRST_SIZE_ARGUMENT + size_index], "SIZE", 1, UINT32_MAX);
    if (strcmp(kind, "latency") == 0) {
      measure_latency(size);
    } else if (strcmp(kind, "bandwidth") == 0) {
      measure_bandwidth(size);
    } else {
      measure_bus(size, strcmp(kind, "bus-write") == 0);
    }
    report(size_index, "verified", 1);
  }
  return 0;
}
