/* Correct uses of libape. The word `gpu` puts the buffers in GPU memory. */
#include <limits.h>

#include "scenario.h"

static unsigned ahead(void) { return (ape_node() + 1) % ape_nodes(); }
static unsigned behind(void) { return (ape_node() + ape_nodes() - 1) % ape_nodes(); }

static struct area make(ape_t* ape, size_t size, unsigned seed) {
  return area_make(ape, size, asked_for("gpu"), APE_ALL_ACCESS, seed);
}

/* Needs 4x1x3 with packets of 512 bytes. */
static void geometry(void) {
  const unsigned node = ape_node();
  CHECK(ape_nodes() == 12 && ape_max_payload() == 512 && ape_links_up() == 0x33);
  CHECK(ape_radix(0) == 4 && ape_radix(1) == 1 && ape_radix(2) == 3 && ape_radix(3) == 1);
  CHECK(ape_coordinate(node, 0) == node % 4 && ape_coordinate(node, 2) == node / 4);
  CHECK(ape_coordinate(node, 1) == 0 && ape_coordinate(node, 3) == 0);
  CHECK(ape_neighbour(0, 0, -1) == 3 && ape_neighbour(9, 2, 1) == 1 && ape_neighbour(5, 1, 1) == 5);
  CHECK(ape_neighbour(1, 0, 9) == 2 && ape_neighbour(0, 2, INT_MIN) == 4);
  CHECK(strcmp(ape_strerror(APE_ERR_BAR_FULL), "the GPU's BAR window is full") == 0);
  CHECK(strcmp(ape_strerror(-1), "unknown status") == 0);
  ape_metric("node", -1);
  ape_metric("node", node);
}

static void events(void) {
  ape_t* ape = open_with((struct ape_options){.interrupts = asked_for("interrupts")});
  struct area area = make(ape, 1000, ape_node());
  const struct ape_remote remote = swap(ape, area.buffer, behind(), ahead());
  int contexts[2];
  struct ape_event event;
  OK(ape_post_receive(ape, TRANSFER(area.buffer, 700, 300, .context = &contexts[0])));
  OK(ape_barrier(ape));
  GIVES(APE_ERR_NO_EVENT, ape_wait_for(ape, &event, 0));
  const uint64_t start = now_ns();
  GIVES(APE_ERR_NO_EVENT, ape_wait_for(ape, &event, 50000));
  CHECK(has_lasted(start, 50000));
  OK(ape_barrier(ape));

  OK(ape_put(ape, TRANSFER(area.buffer, 1, 10, remote, 500)));
  OK(ape_put(ape, TRANSFER(area.buffer, 2, 20, remote, 600, 42, APE_NOTIFY | APE_PROFILE)));
  OK(ape_send(ape, TRANSFER(area.buffer, 3, 30, remote, .immediate = UINT32_MAX)));
  OK(ape_flush(ape));
  OK(ape_wait_for(ape, &event, UINT64_MAX));
  CHECK(event.kind == APE_EVENT_PUT && event.node == behind() && event.buffer == area.buffer);
  CHECK(event.offset == 600 && event.length == 20 && event.immediate == 42 && !event.context);
  while (ape_poll(ape, &event) == APE_ERR_NO_EVENT) continue;
  CHECK(event.kind == APE_EVENT_RECEIVE && event.status == APE_OK && event.node == behind());
  CHECK(event.offset == 700 && event.length == 30 && event.immediate == UINT32_MAX);
  CHECK(event.context == &contexts[0]);
  OK(ape_get(ape, TRANSFER(area.buffer, 400, 40, remote, 4, .context = &contexts[1])));
  OK(ape_wait(ape, &event));
  CHECK(event.kind == APE_EVENT_DONE && event.node == ahead() && event.context == &contexts[1]);
  CHECK(event.offset == 400 && event.length == 40);
  area_expect(&area, 400, 40, ahead(), 4);
  area_expect(&area, 500, 10, behind(), 1);
  area_expect(&area, 600, 20, behind(), 2);
  area_expect(&area, 700, 30, behind(), 3);
  CHECK(area_is_right(&area));

  OK(ape_put(ape, TRANSFER(area.buffer, 1, 10, remote, 500)));
  OK(ape_barrier(ape));
  OK(ape_deregister(area.buffer));
  OK(ape_wait(ape, &event));
  CHECK(event.kind == APE_EVENT_DONE && event.buffer == NULL);
}

static void meeting(void) {
  enum { LATE_NS = 5 * NS_PER_MS };
  if (ape_node() == 1) ape_compute_ns(LATE_NS);
  ape_t* ape = open_plain();
  for (uint64_t i = 0; i < 6; ++i) OK(ape_tell(ape, ahead(), i % 2, UINT64_MAX - i));
  const uint64_t order[] = {1, 3, 0, 5, 2, 4};
  for (size_t i = 0; i < COUNT(order); ++i) {
    uint64_t value = 0;
    OK(ape_hear(ape, behind(), order[i] % 2, &value));
    CHECK(value == UINT64_MAX - order[i]);
  }
  for (unsigned last = 0; last < ape_nodes(); ++last) {
    const uint64_t arrival = (uint64_t)(last + 2) * LATE_NS;
    if (ape_node() == last) compute_until_ns(arrival);
    OK(ape_barrier(ape));
    CHECK(now_ns() > arrival);
  }
}

static void flag_in_memory(void) {
  static uint32_t flag, one = 1;
  ape_t* ape = open_plain();
  ape_buffer_t *source = NULL, *target = NULL;
  OK(ape_register(ape, &one, sizeof one, 0, &source));
  OK(ape_register(ape, &flag, sizeof flag, APE_REMOTE_WRITE, &target));
  const struct ape_remote remote = swap(ape, target, behind(), ahead());
  if (ape_node() != 0) ape_wait_memory(&flag, 0);
  CHECK(flag == (ape_node() != 0));
  OK(ape_put(ape, TRANSFER(source, .length = sizeof one, remote)));
  ape_wait_memory(&flag, 0);
  CHECK(flag == 1);
}

static void all_pairs_get(void) {
  const size_t share = 5 * ape_max_payload() + 3;
  ape_t* ape = open_plain();
  const struct area source = make(ape, share, ape_node());
  struct area target = make(ape, share * ape_nodes(), 999);
  for (unsigned node = 0; node < ape_nodes(); ++node) {
    OK(ape_tell_buffer(ape, node, 0, source.buffer));
  }
  OK(ape_barrier(ape));
  for (unsigned node = 0; node < ape_nodes(); ++node) {
    struct ape_remote remote;
    OK(ape_hear_buffer(ape, node, 0, &remote));
    OK(ape_get(ape, TRANSFER(target.buffer, node * share, share, remote)));
    area_expect(&target, node * share, share, node, 0);
  }
  OK(ape_flush(ape));
  OK(ape_barrier(ape));
  CHECK(area_is_right(&target));
}

static void all_magic(void) {
  enum { WORDS = 4096, PART = WORDS * sizeof(uint64_t) };
  static uint64_t memory[4 * WORDS];
  for (size_t i = 0; i < WORDS; ++i) memory[i] = 0xFFFFAAAA5555AAAA;
  ape_t* ape = open_plain();
  ape_buffer_t* buffer = NULL;
  OK(ape_register(ape, memory, sizeof memory, APE_ALL_ACCESS, &buffer));
  OK(ape_post_receive(ape, TRANSFER(buffer, 3 * PART, PART)));
  const struct ape_remote remote = swap(ape, buffer, behind(), ahead());
  OK(ape_put(ape, TRANSFER(buffer, 0, PART, remote, PART)));
  OK(ape_get(ape, TRANSFER(buffer, 2 * PART, PART, remote)));
  OK(ape_send(ape, TRANSFER(buffer, 0, PART, remote)));
  OK(ape_flush(ape));
  OK(ape_barrier(ape));
  for (size_t i = 0; i < COUNT(memory); ++i) CHECK(memory[i] == memory[0]);
}

static void sixteen_mebibytes(void) {
  enum { SIZE = 16 * KIB * KIB };
  ape_t* ape = open_plain();
  struct area area = make(ape, SIZE, ape_node());
  const struct ape_remote remote = swap(ape, area.buffer, behind(), ahead());
  if (ape_node() == 0) OK(ape_put(ape, TRANSFER(area.buffer, 0, SIZE, remote)));
  OK(ape_flush(ape));
  OK(ape_barrier(ape));
  if (ape_node() == 1) area_expect(&area, 0, SIZE, 0, 0);
  CHECK(area_is_right(&area));
}

static void page_edges(void) {
  enum { SIZE = 2 * GPU_PAGE, EDGE = GPU_PAGE - MARGIN };
  const size_t offsets[] = {0, 3, 4093, 4095, EDGE - 4096, EDGE - 1, EDGE};
  const size_t lengths[] = {0, 1, 5, 4096, 4097};
  ape_t* ape = open_plain();
  struct area target = make(ape, SIZE, 1);
  const struct area source = make(ape, SIZE, 2);
  for (size_t i = 0; i < COUNT(offsets) * COUNT(lengths); ++i) {
    const size_t to = offsets[i / COUNT(lengths)], from = offsets[i % COUNT(offsets)];
    const size_t length = lengths[i % COUNT(lengths)];
    OK(ape_put(ape, TRANSFER(source.buffer, from, length, ape_share(target.buffer), to)));
    OK(ape_flush(ape));
    area_expect(&target, to, length, 2, from);
    CHECK(area_is_right(&target));
    OK(ape_get(ape, TRANSFER(target.buffer, from, length, ape_share(source.buffer), to)));
    OK(ape_flush(ape));
    area_expect(&target, from, length, 2, to);
    CHECK(area_is_right(&target));
  }
}

static void neighbours_in_a_gpu_page(void) {
  ape_t* ape = open_plain();
  const struct area source = area_make(ape, 100, false, 0, 1);
  struct area areas[3];
  for (int i = 0; i < 3; ++i) areas[i] = area_make(ape, 100, true, APE_ALL_ACCESS, 2);
  CHECK(areas[0].gpu / GPU_PAGE == areas[2].gpu / GPU_PAGE);
  OK(ape_deregister(areas[0].buffer));
  OK(ape_gpu_free(areas[2].gpu));
  OK(ape_put(ape, TRANSFER(source.buffer, 0, 100, ape_share(areas[1].buffer))));
  OK(ape_flush(ape));
  area_expect(&areas[1], 0, 100, 1, 0);
  CHECK(area_is_right(&areas[0]) && area_is_right(&areas[1]));
}

/* The copies are longer than the driver's bounce buffer. */
static void gpu_copies(void) {
  enum { SIZE = 4 * KIB * KIB + 5, CHANGED = 100 };
  ape_t* ape = open_plain();
  struct area gpu = area_make(ape, SIZE, true, APE_REMOTE_READ, 1);
  struct area host = area_make(ape, SIZE, false, APE_LOCAL_WRITE, 2);
  OK(ape_gpu_copy_from(host.host + MARGIN, gpu.gpu + MARGIN, SIZE));
  area_expect(&host, 0, SIZE, 1, 0);
  CHECK(area_is_right(&host));
  area_expect(&gpu, 0, SIZE, 3, 0);
  OK(ape_gpu_copy_to(gpu.gpu + MARGIN, gpu.model, SIZE));
  CHECK(area_is_right(&gpu));
  OK(ape_expose(gpu.buffer, 7, CHANGED));
  OK(ape_get(ape, TRANSFER(host.buffer, 0, CHANGED, ape_share(gpu.buffer), 7)));
  OK(ape_flush(ape));
  area_expect(&host, 0, CHANGED, 3, 7);
  CHECK(area_is_right(&host));
}

/* The owner takes no event, so most of the PUTs' completions are still in the NIC. */
static void deregister_after_unheard_puts(void) {
  enum { PUTS = 16 };
  ape_t* ape = open_plain();
  ape_t* owner = open_with((struct ape_options){.completions = 1});
  const struct area source = area_make(ape, PUTS, false, 0, 1);
  struct area target = make(owner, PUTS, 2);
  for (size_t i = 0; i < PUTS; ++i) {
    OK(ape_put(ape, TRANSFER(source.buffer, i, 1, ape_share(target.buffer), i)));
  }
  OK(ape_flush(ape));
  OK(ape_deregister(target.buffer));
  area_expect(&target, 0, PUTS, 1, 0);
  CHECK(area_is_right(&target));
}

/* Whenever the buffer goes, a GET that reports success has delivered. */
static void deregister_during_get(void) {
  ape_t* ape = open_plain();
  const struct area source = area_make(ape, 100, false, APE_REMOTE_READ, 1);
  unsigned delivered = 0, refused = 0;
  for (uint64_t delay_ns = 0; delay_ns < 20000; delay_ns += 250) {
    struct area target = make(ape, 100, 2);
    OK(ape_get(ape, TRANSFER(target.buffer, 0, 100, ape_share(source.buffer))));
    ape_compute_ns(delay_ns);
    OK(ape_deregister(target.buffer));
    const int status = ape_flush(ape);
    if (status == APE_OK) area_expect(&target, 0, 100, 1, 0);
    CHECK(area_is_right(&target));
    delivered += status == APE_OK;
    refused += status == APE_ERR_UNREGISTERED;
  }
  CHECK(delivered > 0 && refused > 0 && delivered + refused == 80);
}

/* Needs 64 processes. */
static void many_processes(void) {
  enum { PROCESSES = 64, PART = 5000 };
  ape_t* apes[PROCESSES];
  struct area areas[PROCESSES];
  struct ape_remote remotes[PROCESSES];
  for (unsigned p = 0; p < PROCESSES; ++p) {
    apes[p] = open_with((struct ape_options){.interrupts = p % 2});
    CHECK(ape_process(apes[p]) == p);
    areas[p] = make(apes[p], 2 * PART, ape_node() * PROCESSES + p);
    remotes[p] = swap(apes[p], areas[p].buffer, behind(), ahead());
  }
  for (unsigned p = 0; p < PROCESSES; ++p) {
    OK(ape_put(apes[p], TRANSFER(areas[p].buffer, 0, PART, remotes[(p + 1) % PROCESSES], PART,
                                 .flags = APE_NOTIFY)));
  }
  for (unsigned p = 0; p < PROCESSES; ++p) {
    const unsigned sender = (p + PROCESSES - 1) % PROCESSES;
    struct ape_event event;
    OK(ape_flush(apes[p]));
    OK(ape_wait(apes[p], &event));
    CHECK(event.node == behind() && event.process == sender);
    area_expect(&areas[p], PART, PART, behind() * PROCESSES + sender, 0);
    CHECK(area_is_right(&areas[p]));
  }
  /* An address and its key mean nothing in another process. */
  remotes[0].process = 1;
  OK(ape_put(apes[0], TRANSFER(areas[0].buffer, 0, 1, remotes[0])));
  GIVES(APE_ERR_UNREGISTERED, ape_flush(apes[0]));
  OK(ape_barrier(apes[0]));
}

static void smallest_rings(void) {
  for (unsigned round = 0; round < 3; ++round) {
    ape_t* ape = open_with((struct ape_options){1, 1, 1, .interrupts = round == 1});
    const struct ape_remote next = {.node = ahead()};
    for (uint32_t i = 0; i < 10; ++i) {
      struct ape_event event;
      OK(ape_post_receive(ape, TRANSFER(NULL)));
      OK(ape_barrier(ape));
      OK(ape_send(ape, TRANSFER(NULL, .remote = next, .immediate = i)));
      OK(ape_flush(ape));
      OK(ape_wait(ape, &event));
      CHECK(event.kind == APE_EVENT_RECEIVE && event.immediate == i);
    }
    ape_close(ape);
    compute_until_ns((round + 1) * 10 * NS_PER_MS);
  }
}

/* Node 0 sends 32 PUTs, 20 us apart, and one more long after. Arguments: count, nanoseconds. */
static void coalescing(void) {
  enum { PUTS = 32, START_NS = NS_PER_MS, STRAGGLER_NS = 10 * NS_PER_MS };
  ape_t* ape = open_with((struct ape_options){.interrupts = ape_node() == 1,
                                              .coalesce_count = (unsigned)atoi(words[0]),
                                              .coalesce_ns = (unsigned)atoi(words[1])});
  compute_until_ns(START_NS);
  for (uint32_t i = 0; i <= PUTS; ++i) {
    struct ape_event event;
    if (ape_node() == 0) {
      compute_until_ns(i < PUTS ? START_NS + (i + 1) * 20000 : STRAGGLER_NS);
      OK(ape_put(ape, TRANSFER(NULL, .remote.node = 1, .immediate = i, .flags = APE_NOTIFY)));
    }
    OK(ape_wait(ape, &event));
    CHECK(event.immediate == i);
  }
  ape_metric("straggler_ns", (double)(now_ns() - STRAGGLER_NS));
}

/* The completion comes just before, as and just after each kind of wait begins or ends. */
static void races(void) {
  enum { SPIN_NS = 200000 };
  ape_t* ape = open_with((struct ape_options){.interrupts = asked_for("interrupts")});
  const struct ape_transfer nothing = {0};
  struct ape_event event;
  uint64_t start = now_ns();
  OK(ape_put(ape, &nothing));
  OK(ape_wait(ape, &event));
  const uint64_t duration = now_ns() - start;
  for (uint64_t delay = 1; delay < duration; ++delay) {
    OK(ape_put(ape, &nothing));
    start = now_ns();
    for (int i = 0; i < 1000; ++i) ape_time_ps();
    while (now_ns() < start + delay) continue;
    OK(ape_wait(ape, &event));

    OK(ape_put(ape, &nothing));
    ape_wait_for(ape, &event, delay);
    start = now_ns();
    ape_compute_ns(SPIN_NS);
    CHECK(has_lasted(start, SPIN_NS));
    OK(ape_flush(ape));
  }
}

int main(int argc, char** argv) {
  static const struct scenario scenarios[] = {
      SCENARIO(geometry),
      SCENARIO(events),
      SCENARIO(meeting),
      SCENARIO(flag_in_memory),
      SCENARIO(all_pairs_get),
      SCENARIO(all_magic),
      SCENARIO(sixteen_mebibytes),
      SCENARIO(page_edges),
      SCENARIO(neighbours_in_a_gpu_page),
      SCENARIO(gpu_copies),
      SCENARIO(deregister_after_unheard_puts),
      SCENARIO(deregister_during_get),
      SCENARIO(many_processes),
      SCENARIO(smallest_rings),
      SCENARIO(coalescing),
      SCENARIO(races),
  };
  return argc > 1 ? run_scenario(scenarios, COUNT(scenarios), argv) : 2;
}
