/* A deliberately wrong driver, for any kind of host. Node 1 makes one mistake in each scenario. */
#include "driver/internal.h"
#include "lib/system.h"
#include "scenario.h"
#ifndef __riscv
#include "ports/native/native.h"
#endif

/* No host has memory here. */
#define NOWHERE ((uint64_t)0x77 << 32)
#define SETTLE_NS 100000

static struct ape_device* device;
static struct ape_queue queue = {.commands_log2 = 2, .receives_log2 = 2, .completions_log2 = 4};

static uint64_t core(uint32_t offset) { return device->core.address + offset; }

static uint64_t queue_register(uint32_t offset) {
  return device->queue.address + (uint64_t)queue.process * APE_QUEUE_BLOCK_STRIDE + offset;
}

static uint32_t* command_at(unsigned slot) {
  return (uint32_t*)queue.commands.memory + slot * APE_WORDS(APE_COMMAND);
}

static uint32_t* receive_at(unsigned slot) {
  return (uint32_t*)queue.receives.memory + slot * APE_WORDS(APE_RECEIVE);
}

/* An empty message to the queue itself. */
static void fill(unsigned slot, uint32_t opcode) {
  uint32_t* command = command_at(slot);
  APE_RECORD_SET(command, APE_COMMAND_OPCODE, opcode);
  APE_RECORD_SET(command, APE_COMMAND_TARGET_PROCESS, queue.process);
  APE_RECORD_SET(command, APE_COMMAND_DESTINATION,
                 ape_torus_address(&device->board.torus, ape_node()));
}

static void open_queue(void) {
  OK(ape_queue_open(device, &queue));
  for (unsigned slot = 0; slot < 4; ++slot) fill(slot, APE_OPCODE_PUT);
}

static void announce_commands(uint32_t count) {
  ape_write(device, queue.doorbell + APE_DOORBELL_COMMANDS, count);
}

static void announce_receives(uint32_t count) {
  ape_write(device, queue.doorbell + APE_DOORBELL_RECEIVES, count);
}

static void arm(uint32_t taken) { ape_write(device, queue.doorbell + APE_DOORBELL_ARM, taken); }

static void await_interrupt(void) {
  ape_system_await_interrupt(queue.process, APE_FOREVER, APE_FOREVER, "a completion");
}

static void settle(void) { ape_compute_ns(SETTLE_NS); }

/* ---- Registers ---- */

static void read_only(void) {
  ape_write(device, device->link.address + 2 * APE_LINK_BLOCK_STRIDE + APE_LINK_STATUS, 1);
}

static void read_only_header(void) { ape_write(device, core(APE_BLOCK_VERSION), 1); }
static void read_only_gpu(void) { ape_write(device, device->gpu.registers + APE_GPU_FEATURES, 0); }
static void read_only_pci(void) { ape_write(device, device->board.ecam + (1 << 15), 0); }
static void read_only_pending(void) { ape_write(device, device->bar + APE_NIC_MSIX_PENDING, 0); }

static void reserved(void) { ape_write(device, core(APE_CORE_CONTROL), 0x11); }

static void reserved_in_table(void) {
  ape_write(device, device->bar + APE_NIC_REGION_TABLE + 3 * APE_REGION_BYTES + 12, 0x10001);
}

static void wrong_size(void) {
#ifdef __riscv
  *(volatile uint16_t*)(uintptr_t)core(APE_CORE_SCRATCH) = 7;
#else
  HOST.write(core(APE_CORE_SCRATCH), 2, 7);
#endif
}

/* An RV32 core would trap before the bus saw this. */
static void misaligned(void) { ape_write(device, core(APE_CORE_SCRATCH) + 2, 7); }

static void no_register(void) { ape_write(device, core(0x800), 1); }

static void past_the_table(void) {
  ape_write(device, device->bar + APE_NIC_PAGE_TABLE + 8 * (uint64_t)device->page_slots, 0);
}

static void refused_value(void) {
  ape_write(device, device->gpu.registers + APE_GPU_MAP, APE_PUT(APE_GPU_MAP_PAGE, ~0U));
}

static void repeated(void) {
  for (unsigned i = 0; i < 1000; ++i) ape_write(device, core(APE_CORE_MAX_PAYLOAD), i);
  reserved();
}

/* ---- Rings ---- */

static void queue_not_enabled(void) {
  ape_write(device, device->doorbell.address + APE_DOORBELL_BLOCK_STRIDE + APE_DOORBELL_COMMANDS,
            1);
}

static void core_not_enabled(void) {
  open_queue();
  ape_write(device, core(APE_CORE_CONTROL), 0);
  announce_commands(1);
}

static void overrun(void) {
  open_queue();
  announce_commands(5);
}

/* The NIC has fetched these, so it cannot tell. */
static void overrun_of_fetched(void) {
  open_queue();
  announce_receives(4);
  settle();
  announce_receives(5);
}

static void backwards(void) {
  open_queue();
  announce_commands(2);
  announce_commands(1);
}

static void completions_not_written(void) {
  open_queue();
  announce_commands(1);
  settle();
  arm(2);
}

/* The doorbell is still on its way. */
static void changed_at_once(void) {
  open_queue();
  announce_commands(2);
  APE_RECORD_SET(command_at(1), APE_COMMAND_IMMEDIATE, 0x55);
}

static void changed_after_fetch(void) {
  open_queue();
  announce_receives(3);
  settle();
  APE_RECORD_SET(receive_at(2), APE_RECEIVE_LENGTH, 64);
  for (unsigned slot = 0; slot < 3; ++slot) fill(slot, APE_OPCODE_SEND);
  announce_commands(3);
}

static void changed_and_never_used(void) {
  open_queue();
  announce_receives(1);
  settle();
  APE_RECORD_SET(receive_at(0), APE_RECEIVE_KEY, 9);
}

/* ---- DMA ---- */

static void move_ring(void) {
  ape_write(device, queue_register(APE_QUEUE_CONTROL), 0);
  ape_port_write64(device->port, queue_register(APE_QUEUE_COMMAND_RING), NOWHERE);
}

static void unmapped_ring(void) {
  open_queue();
  move_ring();
  ape_write(device, queue_register(APE_QUEUE_CONTROL), 1);
  announce_commands(1);
}

static void spoil_page(void) {
  const uint64_t entry = device->bar + APE_NIC_PAGE_TABLE + 8;
  ape_write(device, entry, (uint32_t)NOWHERE);
  ape_write(device, entry + 4, NOWHERE >> 32);
}

static void unmapped_page(void) {
  ape_t* ape = open_plain();
  const struct area area = area_make(ape, 16 * KIB, false, APE_ALL_ACCESS, 1);
  spoil_page();
  OK(ape_put(ape, TRANSFER(area.buffer, 0, 8 * KIB, ape_share(area.buffer), 8 * KIB)));
  GIVES(APE_ERR_BUS_ERROR, ape_flush(ape));
}

static void unmapped_message(void) {
  open_queue();
  ape_port_write64(device->port, device->bar + APE_NIC_MSIX_TABLE, NOWHERE);
  arm(0);
  announce_commands(1);
}

static void unmapped_fence(void) {
  ape_port_write64(device->port, device->gpu.registers + APE_GPU_FENCE_ADDRESS, NOWHERE);
  ape_write(device, device->gpu.registers + APE_GPU_COMMAND, APE_GPU_COMMAND_TO_HOST);
}

/* ---- Interrupts ---- */

static void never_rearmed(void) {
  open_queue();
  arm(0);
  announce_commands(1);
  await_interrupt();
  announce_commands(2);
  for (;;) await_interrupt();
}

static void forgetful_handler(void* unused) {
  (void)unused;
  ape_read(device, core(APE_CORE_LINK_EVENTS));
}

static void deaf_handler(void* unused) { (void)unused; }

/* These need a cable of node 1 unplugged at 1 ms. */
static void handle_link_event(void (*handler)(void*)) {
  ape_port_on_interrupt(device->port, device->queue.instances, handler, NULL);
  compute_until_ns(3 * NS_PER_MS);
}

static void read_not_cleared(void) { handle_link_event(forgetful_handler); }

static void never_read(void) {
  handle_link_event(deaf_handler);
  ape_write(device, core(APE_CORE_SCRATCH), 1);
}

/* ---- No mistakes ---- */

static void exits_first(void) { handle_link_event(deaf_handler); }

static void reuses_entries(void) {
  open_queue();
  for (uint32_t count = 4; count <= 16; count += 4) {
    for (unsigned slot = 0; slot < 4; ++slot) {
      fill(slot, APE_OPCODE_SEND);
      APE_RECORD_SET(command_at(slot), APE_COMMAND_IMMEDIATE, count);
      APE_RECORD_SET(receive_at(slot), APE_RECEIVE_TAG, count + slot);
    }
    announce_receives(count);
    announce_commands(count);
    settle();
    ape_write(device, queue.doorbell + APE_DOORBELL_COMPLETIONS, 2 * count);
  }
  announce_receives(17);
  ape_write(device, queue_register(APE_QUEUE_CONTROL), 0);
  APE_RECORD_SET(receive_at(0), APE_RECEIVE_KEY, 9);
}

static void waits_for_something_else(void) {
  static volatile uint32_t word;
  open_queue();
  arm(0);
  announce_commands(1);
  await_interrupt();
  announce_commands(2);
  ape_wait_memory(&word, 0);
}

static void waits_armed(void) {
  ape_t* ape = open_with((struct ape_options){.interrupts = 1});
  struct ape_event event;
  OK(ape_put(ape, &(struct ape_transfer){.remote.node = ape_node()}));
  OK(ape_wait(ape, &event));
  ape_wait(ape, &event);
}

int main(int argc, char** argv) {
  static const struct scenario scenarios[] = {
      SCENARIO(read_only),
      SCENARIO(read_only_header),
      SCENARIO(read_only_gpu),
      SCENARIO(read_only_pci),
      SCENARIO(read_only_pending),
      SCENARIO(reserved),
      SCENARIO(reserved_in_table),
      SCENARIO(wrong_size),
      SCENARIO(misaligned),
      SCENARIO(no_register),
      SCENARIO(past_the_table),
      SCENARIO(refused_value),
      SCENARIO(repeated),
      SCENARIO(queue_not_enabled),
      SCENARIO(core_not_enabled),
      SCENARIO(overrun),
      SCENARIO(overrun_of_fetched),
      SCENARIO(backwards),
      SCENARIO(completions_not_written),
      SCENARIO(changed_at_once),
      SCENARIO(changed_after_fetch),
      SCENARIO(changed_and_never_used),
      SCENARIO(unmapped_ring),
      SCENARIO(unmapped_page),
      SCENARIO(unmapped_message),
      SCENARIO(unmapped_fence),
      SCENARIO(never_rearmed),
      SCENARIO(read_not_cleared),
      SCENARIO(never_read),
      SCENARIO(exits_first),
      SCENARIO(reuses_entries),
      SCENARIO(waits_for_something_else),
      SCENARIO(waits_armed),
  };
  if (argc < 2) return 2;
  device = ape_system_device();
  const bool everywhere = argc > 2;
  const int status =
      ape_node() == 1 || everywhere ? run_scenario(scenarios, COUNT(scenarios), argv) : 0;
  settle();
  return status;
}
