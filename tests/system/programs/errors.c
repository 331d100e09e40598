/* Mistakes in the use of libape, on two nodes. The word `gpu` puts the buffers in GPU memory. */
#include <sys/mman.h>

#include "scenario.h"

enum { SIZE = 20000, LENGTH = 9001, TARGET = 1 };
typedef int (*operation)(ape_t*, const struct ape_transfer*);

static ape_t* ape;
static struct area mine;
static struct ape_remote theirs;
static unsigned peer;

static struct area make(unsigned access) {
  return area_make(ape, SIZE, asked_for("gpu"), access, ape_node());
}

static void meet(struct ape_options options) {
  ape = open_with(options);
  peer = 1 - ape_node();
  mine = make(APE_ALL_ACCESS);
  theirs = swap(ape, mine.buffer, peer, peer);
}

static struct ape_transfer good(void) {
  return (struct ape_transfer){.buffer = mine.buffer, .length = LENGTH, .remote = theirs};
}

enum side { HERE, THERE };

static void fails(int status, enum side side, operation start, struct ape_transfer transfer) {
  struct ape_event event;
  transfer.context = &event;
  OK(start(ape, &transfer));
  GIVES(status, ape_wait(ape, &event));
  CHECK(event.kind == APE_EVENT_DONE && event.status == status && event.context == &event);
  CHECK(event.remote == (side == THERE));
}

/* The mistakes changed no byte and left no event, and all three kinds of transfer still work. */
static void recover(void) {
  struct ape_event event;
  OK(ape_barrier(ape));
  CHECK(area_is_right(&mine));
  GIVES(APE_ERR_NO_EVENT, ape_poll(ape, &event));
  OK(ape_post_receive(ape, TRANSFER(mine.buffer, .offset = 15000, .length = 5000)));
  OK(ape_barrier(ape));
  OK(ape_put(ape, TRANSFER(mine.buffer, .offset = 0, 5000, theirs, .remote_offset = 5000)));
  OK(ape_get(ape, TRANSFER(mine.buffer, .offset = 10000, 5000, theirs, .remote_offset = 0)));
  OK(ape_send(ape, TRANSFER(mine.buffer, .offset = 0, 5000, theirs)));
  OK(ape_flush(ape));
  OK(ape_wait(ape, &event));
  CHECK(event.kind == APE_EVENT_RECEIVE && event.length == 5000);
  OK(ape_barrier(ape));
  area_expect(&mine, 5000, 5000, peer, 0);
  area_expect(&mine, 10000, 5000, peer, 0);
  area_expect(&mine, 15000, 5000, peer, 0);
  CHECK(area_is_right(&mine));
}

static void wrong_key(void) {
  meet((struct ape_options){0});
  struct ape_transfer transfer = good();
  const uint32_t keys[] = {theirs.key ^ 1, 0, ape_share(mine.buffer).key};
  for (size_t i = 0; i < COUNT(keys); ++i) {
    transfer.remote.key = keys[i];
    fails(APE_ERR_BAD_KEY, THERE, ape_put, transfer);
    fails(APE_ERR_BAD_KEY, THERE, ape_get, transfer);
  }
  recover();
}

/* The transfers are several packets long, and only their last byte is out of bounds. */
static void overrun(void) {
  meet((struct ape_options){0});
  struct ape_transfer transfer = good();
  transfer.remote_offset = SIZE - LENGTH + 1;
  fails(APE_ERR_OVERRUN, THERE, ape_put, transfer);
  fails(APE_ERR_OVERRUN, THERE, ape_get, transfer);
  transfer = good();
  transfer.offset = SIZE - LENGTH + 1;
  fails(APE_ERR_OVERRUN, HERE, ape_put, transfer);
  fails(APE_ERR_OVERRUN, HERE, ape_get, transfer);
  fails(APE_ERR_OVERRUN, HERE, ape_send, transfer);
  GIVES(APE_ERR_OVERRUN, ape_expose(mine.buffer, 1, SIZE));

  OK(ape_post_receive(ape, &transfer));
  OK(ape_barrier(ape));
  OK(ape_send(ape, TRANSFER(mine.buffer, .length = LENGTH, theirs)));
  GIVES(APE_ERR_OVERRUN, ape_flush(ape));
  struct ape_event event;
  GIVES(APE_ERR_OVERRUN, ape_wait(ape, &event));
  CHECK(event.kind == APE_EVENT_RECEIVE);
  recover();
}

/* A SEND finds a posted buffer that has gone, and both ends hear of it. */
static void send_to_lost_buffer(int status) {
  struct ape_event event;
  OK(ape_send(ape, TRANSFER(mine.buffer, .length = LENGTH, theirs)));
  GIVES(status, ape_flush(ape));
  GIVES(status, ape_wait(ape, &event));
  CHECK(event.kind == APE_EVENT_RECEIVE);
}

/* The buffer is used first, so that the TLB holds its pages when it goes. */
static struct ape_transfer warm(struct area* area) {
  const struct ape_transfer transfer = {
      .buffer = mine.buffer, .length = LENGTH, swap(ape, area->buffer, peer, peer)};
  OK(ape_put(ape, &transfer));
  OK(ape_flush(ape));
  area_expect(area, 0, LENGTH, peer, 0);
  OK(ape_post_receive(ape, TRANSFER(area->buffer, .length = SIZE)));
  OK(ape_barrier(ape));
  return transfer;
}

static void unregistered(void) {
  meet((struct ape_options){0});
  struct ape_transfer transfer = good();
  const uint64_t addresses[] = {0, theirs.address - 1, theirs.address + SIZE};
  for (size_t i = 0; i < COUNT(addresses); ++i) {
    transfer.remote.address = addresses[i];
    fails(APE_ERR_UNREGISTERED, THERE, ape_put, transfer);
    fails(APE_ERR_UNREGISTERED, THERE, ape_get, transfer);
  }
  transfer = good();
  transfer.offset = SIZE;
  fails(APE_ERR_UNREGISTERED, HERE, ape_put, transfer);
  fails(APE_ERR_UNREGISTERED, HERE, ape_get, transfer);
  fails(APE_ERR_UNREGISTERED, HERE, ape_send, transfer);

  struct area gone = make(APE_ALL_ACCESS);
  transfer = warm(&gone);
  OK(ape_deregister(gone.buffer));
  const struct area successor = make(APE_ALL_ACCESS);
  OK(ape_barrier(ape));
  transfer.offset = 1;
  fails(APE_ERR_UNREGISTERED, THERE, ape_put, transfer);
  fails(APE_ERR_UNREGISTERED, THERE, ape_get, transfer);
  OK(ape_barrier(ape));
  send_to_lost_buffer(APE_ERR_UNREGISTERED);
  recover();
  CHECK(area_is_right(&gone) && area_is_right(&successor));
}

static void denied(void) {
  meet((struct ape_options){0});
  const struct area closed = make(0);
  struct ape_transfer transfer = good();
  transfer.remote = swap(ape, closed.buffer, peer, peer);
  fails(APE_ERR_DENIED, THERE, ape_put, transfer);
  fails(APE_ERR_DENIED, THERE, ape_get, transfer);
  transfer = good();
  transfer.buffer = closed.buffer;
  fails(APE_ERR_DENIED, HERE, ape_get, transfer);
  OK(ape_post_receive(ape, &transfer));
  OK(ape_barrier(ape));
  send_to_lost_buffer(APE_ERR_DENIED);
  recover();
  CHECK(area_is_right(&closed));
}

static void ring_full(void) {
  enum { ENTRIES = 4 };
  meet((struct ape_options){.commands = ENTRIES, .receives = ENTRIES});
  const struct ape_transfer empty = {.remote = theirs};
  const struct ape_transfer refused = good();
  struct ape_event event;
  for (int i = 0; i < ENTRIES; ++i) OK(ape_post_receive(ape, &empty));
  GIVES(APE_ERR_RING_FULL, ape_post_receive(ape, &refused));
  OK(ape_barrier(ape));
  for (int i = 0; i < ENTRIES; ++i) OK(ape_send(ape, &empty));
  GIVES(APE_ERR_RING_FULL, ape_put(ape, &refused));
  GIVES(APE_ERR_RING_FULL, ape_get(ape, &refused));
  /* The library's own commands still get through, and make no room for the program's. */
  OK(ape_barrier(ape));
  GIVES(APE_ERR_RING_FULL, ape_send(ape, &refused));
  GIVES(APE_ERR_RING_FULL, ape_post_receive(ape, &refused));
  for (int i = 0; i < 2 * ENTRIES; ++i) OK(ape_wait(ape, &event));
  recover();
}

static void no_receive(void) {
  meet((struct ape_options){0});
  fails(APE_ERR_NO_RECEIVE, THERE, ape_send, good());
  fails(APE_ERR_NO_RECEIVE, THERE, ape_send, (struct ape_transfer){.remote = theirs});
  recover();
}

static void too_long(void) {
  meet((struct ape_options){0});
  OK(ape_post_receive(ape, TRANSFER(mine.buffer, .offset = 15000, .length = 5000)));
  OK(ape_barrier(ape));
  struct ape_transfer transfer = good();
  transfer.length = 5001;
  fails(APE_ERR_TOO_LONG, THERE, ape_send, transfer);
  /* The buffer stays posted, and takes the SEND of this. */
  recover();
}

static void no_process(void) {
  meet((struct ape_options){0});
  struct ape_transfer transfer = good();
  const unsigned processes[] = {1, 63};
  for (size_t i = 0; i < COUNT(processes); ++i) {
    transfer.remote.process = processes[i];
    fails(APE_ERR_NO_PROCESS, THERE, ape_put, transfer);
    fails(APE_ERR_NO_PROCESS, THERE, ape_get, transfer);
    fails(APE_ERR_NO_PROCESS, THERE, ape_send, transfer);
  }
  recover();
}

static void freed_while_pinned(void) {
  meet((struct ape_options){0});
  struct area freed = area_make(ape, SIZE, true, APE_ALL_ACCESS, ape_node());
  struct ape_transfer transfer = warm(&freed);
  OK(ape_gpu_free(freed.gpu));
  const struct area successor = area_make(ape, SIZE, true, APE_ALL_ACCESS, 7);
  CHECK(successor.gpu == freed.gpu);
  OK(ape_barrier(ape));
  fails(APE_ERR_REVOKED, THERE, ape_put, transfer);
  fails(APE_ERR_REVOKED, THERE, ape_get, transfer);
  transfer = good();
  transfer.buffer = freed.buffer;
  fails(APE_ERR_REVOKED, HERE, ape_put, transfer);
  fails(APE_ERR_REVOKED, HERE, ape_get, transfer);
  fails(APE_ERR_REVOKED, HERE, ape_send, transfer);
  GIVES(APE_ERR_REVOKED, ape_expose(freed.buffer, 0, 1));
  OK(ape_barrier(ape));
  send_to_lost_buffer(APE_ERR_REVOKED);
  OK(ape_barrier(ape));
  OK(ape_deregister(freed.buffer));
  recover();
  CHECK(area_is_right(&successor));
}

/* Node 0 frees the memory at one end of a long transfer, once part of it has moved. */
static void freed_in_flight(void) {
  enum { LONG = 1024 * KIB, PART_WAY_NS = 100000 };
  meet((struct ape_options){0});
  const struct area far = area_make(ape, LONG, false, APE_ALL_ACCESS, 1);
  const struct ape_remote remote = swap(ape, far.buffer, peer, peer);
  const operation operations[] = {ape_get, ape_put, ape_send};
  if (ape_node() == TARGET) OK(ape_post_receive(ape, TRANSFER(far.buffer, .length = LONG)));
  OK(ape_barrier(ape));
  for (size_t i = 0; ape_node() != TARGET && i < COUNT(operations); ++i) {
    const struct area freed = area_make(ape, LONG, true, APE_ALL_ACCESS, 2);
    OK(operations[i](ape, TRANSFER(freed.buffer, .length = LONG, remote)));
    ape_compute_ns(PART_WAY_NS);
    OK(ape_gpu_free(freed.gpu));
    const struct area successor = area_make(ape, LONG, true, APE_ALL_ACCESS, 3);
    GIVES(APE_ERR_REVOKED, ape_flush(ape));
    CHECK(area_is_right(&successor));
  }
  struct ape_event event;
  if (ape_node() == TARGET) GIVES(APE_ERR_ABORTED, ape_wait(ape, &event));
  recover();
}

/* Needs a window of four pages. */
static void bar_full(void) {
  ape_gpu_t memory = 0;
  ape_buffer_t* pages[4];
  ape_buffer_t* refused = NULL;
  ape = open_plain();
  OK(ape_gpu_alloc(5 * GPU_PAGE, &memory));
  const ape_gpu_t fifth = memory + 4 * GPU_PAGE;
  GIVES(APE_ERR_BAR_FULL, ape_register_gpu(ape, memory, 5 * GPU_PAGE, 0, &refused));
  for (int i = 0; i < 3; ++i) OK(ape_register_gpu(ape, memory + i * GPU_PAGE, 1, 0, &pages[i]));
  /* Of these two pages one fits, and it must be given back. */
  GIVES(APE_ERR_BAR_FULL, ape_register_gpu(ape, fifth - 1, 2, 0, &refused));
  OK(ape_register_gpu(ape, fifth, 1, 0, &pages[3]));
  GIVES(APE_ERR_BAR_FULL, ape_register_gpu(ape, fifth - 1, 1, 0, &refused));
  CHECK(refused == NULL);
  OK(ape_deregister(pages[0]));
  OK(ape_register_gpu(ape, fifth - 1, 1, 0, &pages[0]));
  /* Freeing gives the window back too. */
  OK(ape_gpu_free(memory));
  ape_close(ape);
  meet((struct ape_options){0});
  recover();
}

/* Needs a backlog of 4. */
static void target_busy(void) {
  enum { RING = 2, BACKLOG = 4 };
  ape = open_plain();
  ape_t* deaf = open_with((struct ape_options){.completions = RING});
  const struct area source = area_make(ape, SIZE, false, 0, 1);
  struct area target = area_make(deaf, SIZE, asked_for("gpu"), APE_REMOTE_WRITE, 2);
  struct ape_transfer put = {
      .buffer = source.buffer, .length = 1, ape_share(target.buffer), .flags = APE_NOTIFY};
  for (; put.remote_offset < RING + BACKLOG; ++put.remote_offset) {
    OK(ape_put(ape, &put));
    OK(ape_flush(ape));
    area_expect(&target, put.remote_offset, 1, 1, 0);
  }
  fails(APE_ERR_TARGET_BUSY, THERE, ape_put, put);
  struct ape_event event;
  for (size_t i = 0; i < RING + BACKLOG; ++i) {
    OK(ape_wait(deaf, &event));
    CHECK(event.offset == i);
  }
  CHECK(area_is_right(&target));
  OK(ape_put(ape, &put));
  OK(ape_flush(ape));
}

/* Needs 2 processes, 3 regions, 8 pages and 1 MiB of GPU memory. */
static void exhausted(void) {
  static char memory[9 * 4 * KIB];
  ape = open_plain();
  ape_t* second = open_plain();
  ape_t* third = ape;
  GIVES(APE_ERR_TABLE_FULL, ape_open(&third, NULL));
  CHECK(third == NULL);
  ape_buffer_t* buffers[4];
  GIVES(APE_ERR_TABLE_FULL, ape_register(ape, memory, sizeof memory, 0, &buffers[0]));
  GIVES(APE_ERR_TABLE_FULL, ape_register(ape, memory, SIZE_MAX, 0, &buffers[0]));
  for (int i = 0; i < 3; ++i) OK(ape_register(second, memory, 1, 0, &buffers[i]));
  GIVES(APE_ERR_TABLE_FULL, ape_register(ape, memory, 1, 0, &buffers[3]));
  ape_close(second);
  OK(ape_register(ape, memory, 8 * 4 * KIB, 0, &buffers[0]));
  CHECK(ape_process(open_plain()) == 1);

  ape_gpu_t gpu = 0;
  GIVES(APE_ERR_NO_MEMORY, ape_gpu_alloc(SIZE_MAX, &gpu));
  OK(ape_gpu_alloc(1024 * KIB, &gpu));
  GIVES(APE_ERR_NO_MEMORY, ape_gpu_alloc(1, &gpu));
  OK(ape_gpu_free(gpu));
  OK(ape_gpu_alloc(1, &gpu));
}

static void bad_address(void) {
  static const char constant[] = "in a read-only page";
  meet((struct ape_options){0});
  ape_buffer_t* buffer = NULL;
  char* pages = mmap(NULL, 8 * KIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(pages + 4 * KIB, 4 * KIB, PROT_NONE) == 0);
  GIVES(APE_ERR_BAD_ADDRESS, ape_register(ape, pages, 4 * KIB + 1, 0, &buffer));
  OK(ape_register(ape, pages, 4 * KIB, APE_ALL_ACCESS, &buffer));
  GIVES(APE_ERR_BAD_ADDRESS, ape_register(ape, NULL, 1, 0, &buffer));
  GIVES(APE_ERR_BAD_ADDRESS, ape_register(ape, (void*)constant, 1, APE_LOCAL_WRITE, &buffer));
  OK(ape_register(ape, (void*)constant, 1, APE_REMOTE_READ, &buffer));
  GIVES(APE_ERR_BAD_ADDRESS, ape_register(ape, calloc(1, 100), 101, 0, &buffer));

  ape_gpu_t gpu = 0;
  OK(ape_gpu_alloc(100, &gpu));
  GIVES(APE_ERR_BAD_ADDRESS, ape_register_gpu(ape, gpu, 101, 0, &buffer));
  GIVES(APE_ERR_BAD_ADDRESS, ape_register_gpu(ape, (uintptr_t)pages, 1, 0, &buffer));
  GIVES(APE_ERR_BAD_ADDRESS, ape_gpu_copy_to(gpu + 1, pages, 100));
  GIVES(APE_ERR_BAD_ADDRESS, ape_gpu_free(gpu + 1));
  OK(ape_gpu_free(gpu));
  GIVES(APE_ERR_BAD_ADDRESS, ape_gpu_free(gpu));
  GIVES(APE_ERR_BAD_ADDRESS, ape_gpu_copy_from(pages, gpu, 1));
  recover();
}

static void invalid(void) {
  meet((struct ape_options){0});
  const struct ape_options options[] = {{.commands = 3},          {.receives = 32768},
                                        {.completions = 100},     {.coalesce_count = 4096},
                                        {.coalesce_ns = 2000000}, {.commands = 1U << 31}};
  ape_t* other = NULL;
  for (size_t i = 0; i < COUNT(options); ++i) GIVES(APE_ERR_INVALID, ape_open(&other, &options[i]));
  other = open_plain();
  const struct ape_transfer transfers[] = {
      {.length = 1},
      {.buffer = area_make(other, 1, false, 0, 0).buffer},
      {.buffer = mine.buffer, .length = (size_t)1 << 32},
      {.buffer = mine.buffer, .offset = SIZE_MAX},
      {.remote = theirs, .remote_offset = SIZE_MAX},
      {.remote.node = 2},
      {.remote.process = 64},
      {.flags = 4},
  };
  for (size_t i = 0; i < COUNT(transfers); ++i) {
    GIVES(APE_ERR_INVALID, ape_put(ape, &transfers[i]));
    GIVES(APE_ERR_INVALID, ape_get(ape, &transfers[i]));
    GIVES(APE_ERR_INVALID, ape_send(ape, &transfers[i]));
    if (i < 4) GIVES(APE_ERR_INVALID, ape_post_receive(ape, &transfers[i]));
  }
  struct ape_event event;
  ape_buffer_t* buffer = NULL;
  ape_gpu_t gpu = 0;
  const int statuses[] = {
      ape_open(NULL, NULL),
      ape_register(ape, &event, 0, 0, &buffer),
      ape_register(ape, &event, 1, 8, &buffer),
      ape_register(ape, &event, 1, 0, NULL),
      ape_register(NULL, &event, 1, 0, &buffer),
      ape_deregister(NULL),
      ape_expose(NULL, 0, 0),
      ape_gpu_alloc(0, &gpu),
      ape_gpu_alloc(1, NULL),
      ape_gpu_copy_to(gpu, NULL, 1),
      ape_put(ape, NULL),
      ape_put(NULL, TRANSFER(NULL)),
      ape_poll(ape, NULL),
      ape_wait(NULL, &event),
      ape_flush(NULL),
      ape_barrier(NULL),
      ape_tell(ape, 2, 0, 0),
      ape_tell(ape, 0, 1U << 31, 0),
      ape_hear(ape, 2, 0, NULL),
      ape_tell_buffer(other, 0, 0, mine.buffer),
      ape_hear_buffer(ape, 0, 0, NULL),
  };
  for (size_t i = 0; i < COUNT(statuses); ++i) GIVES(APE_ERR_INVALID, statuses[i]);
  ape_close(NULL);
  recover();
}

/* Each handle has a successor, which the heap would put in its place. */
static void dead_handles(void) {
  meet((struct ape_options){0});
  static char bytes[64];
  ape_buffer_t *dead = NULL, *successor = NULL;
  OK(ape_register(ape, bytes, sizeof bytes, 0, &dead));
  OK(ape_deregister(dead));
  OK(ape_register(ape, bytes, sizeof bytes, 0, &successor));
  ape_t* closed = open_plain();
  ape_buffer_t* orphan = NULL;
  OK(ape_register(closed, bytes, sizeof bytes, 0, &orphan));
  ape_close(closed);
  ape_t* reopened = open_plain();
  struct ape_event event;
  const int statuses[] = {
      ape_put(ape, TRANSFER(dead, 0, sizeof bytes, theirs)),
      ape_put(ape, TRANSFER(dead, 0, 0, theirs)),
      ape_put(ape, TRANSFER(successor, 0, 1, ape_share(dead))),
      ape_post_receive(ape, TRANSFER(dead, 0, 1)),
      ape_tell_buffer(ape, peer, 0, dead),
      ape_expose(dead, 0, 1),
      ape_deregister(dead),
      ape_deregister(orphan),
      ape_register(closed, bytes, 1, 0, &orphan),
      ape_put(closed, TRANSFER(NULL)),
      ape_post_receive(closed, TRANSFER(NULL)),
      ape_poll(closed, &event),
      ape_flush(closed),
      ape_tell(closed, peer, 0, 0),
      ape_hear(closed, peer, 0, NULL),
      ape_barrier(closed),
  };
  for (size_t i = 0; i < COUNT(statuses); ++i) GIVES(APE_ERR_INVALID, statuses[i]);
  ape_close(closed);
  CHECK(ape_process(closed) == ~0U && ape_process(reopened) == 1);
  OK(ape_deregister(successor));
  recover();
}

/* Needs node 0's x+ cable unplugged from 1 ms to 10 ms, and a time-out of 1 ms. */
static void cable_unplugged(void) {
  meet((struct ape_options){0});
  const struct area spare = make(APE_ALL_ACCESS);
  struct ape_transfer transfer = good();
  transfer.remote = swap(ape, spare.buffer, peer, peer);
  CHECK(ape_links_up() == 3);
  compute_until_ns(2 * NS_PER_MS);
  CHECK(ape_links_up() == (ape_node() == 0 ? 2 : 1));
  if (ape_node() == 0) {
    fails(APE_ERR_TIMEOUT, HERE, ape_put, transfer);
    fails(APE_ERR_TIMEOUT, HERE, ape_get, transfer);
    fails(APE_ERR_TIMEOUT, HERE, ape_send, transfer);
  }
  compute_until_ns(11 * NS_PER_MS);
  CHECK(ape_links_up() == 3);
  recover();
}

int main(int argc, char** argv) {
  static const struct scenario scenarios[] = {
      SCENARIO(wrong_key),       SCENARIO(overrun),      SCENARIO(unregistered),
      SCENARIO(denied),          SCENARIO(ring_full),    SCENARIO(no_receive),
      SCENARIO(too_long),        SCENARIO(no_process),   SCENARIO(freed_while_pinned),
      SCENARIO(freed_in_flight), SCENARIO(bar_full),     SCENARIO(target_busy),
      SCENARIO(exhausted),       SCENARIO(bad_address),  SCENARIO(invalid),
      SCENARIO(cable_unplugged), SCENARIO(dead_handles),
  };
  return argc > 1 ? run_scenario(scenarios, COUNT(scenarios), argv) : 2;
}
