/* Opening and closing a process's rings. The library fills and drains them by itself. */
#include "driver/internal.h"

static uint64_t queue_block(const struct ape_device* device, const struct ape_queue* queue) {
  return device->queue.address + (uint64_t)queue->process * APE_QUEUE_BLOCK_STRIDE;
}

static void free_rings(struct ape_device* device, struct ape_queue* queue) {
  ape_port_dma_free(device->port, &queue->commands);
  ape_port_dma_free(device->port, &queue->receives);
  ape_port_dma_free(device->port, &queue->completions);
}

static bool allocate_rings(struct ape_device* device, struct ape_queue* queue) {
  struct ape_port* port = device->port;
  return ape_port_dma_alloc(port, APE_COMMAND_BYTES << queue->commands_log2, &queue->commands) &&
         ape_port_dma_alloc(port, APE_RECEIVE_BYTES << queue->receives_log2, &queue->receives) &&
         ape_port_dma_alloc(port, APE_COMPLETION_BYTES << queue->completions_log2,
                            &queue->completions);
}

static void enable(struct ape_device* device, const struct ape_queue* queue) {
  const uint64_t block = queue_block(device, queue);
  ape_write(device, block + APE_QUEUE_SIZES,
            APE_PUT(APE_QUEUE_SIZES_COMMANDS, queue->commands_log2) |
                APE_PUT(APE_QUEUE_SIZES_RECEIVES, queue->receives_log2) |
                APE_PUT(APE_QUEUE_SIZES_COMPLETIONS, queue->completions_log2));
  ape_write(device, block + APE_QUEUE_COALESCE,
            APE_PUT(APE_QUEUE_COALESCE_COUNT, queue->coalesce_count) |
                APE_PUT(APE_QUEUE_COALESCE_TIME, queue->coalesce_ns));
  ape_port_write64(device->port, block + APE_QUEUE_COMMAND_RING, queue->commands.address);
  ape_port_write64(device->port, block + APE_QUEUE_RECEIVE_RING, queue->receives.address);
  ape_port_write64(device->port, block + APE_QUEUE_COMPLETION_RING, queue->completions.address);
  ape_msix_route(device, queue->process, true);
  ape_write(device, block + APE_QUEUE_CONTROL, APE_PUT(APE_QUEUE_CONTROL_ENABLE, 1));
}

static int open_locked(struct ape_device* device, struct ape_queue* queue) {
  uint32_t process = 0;
  while (process < device->queue.instances && device->open_queues >> process & 1) ++process;
  if (process == device->queue.instances) return APE_ERR_TABLE_FULL;
  if (!allocate_rings(device, queue)) {
    free_rings(device, queue);
    return APE_ERR_NO_MEMORY;
  }
  device->open_queues |= (uint64_t)1 << process;
  queue->process = process;
  queue->doorbell = device->doorbell.address + (uint64_t)process * APE_DOORBELL_BLOCK_STRIDE;
  enable(device, queue);
  return APE_OK;
}

int ape_queue_open(struct ape_device* device, struct ape_queue* queue) {
  if (queue->commands_log2 > APE_MAX_RING_LOG2 || queue->receives_log2 > APE_MAX_RING_LOG2 ||
      queue->completions_log2 > APE_MAX_RING_LOG2 ||
      queue->coalesce_count > APE_MASK(APE_QUEUE_COALESCE_COUNT_WIDTH) ||
      queue->coalesce_ns > APE_MASK(APE_QUEUE_COALESCE_TIME_WIDTH)) {
    return APE_ERR_INVALID;
  }
  ape_port_lock(device->port);
  const int status = open_locked(device, queue);
  ape_port_unlock(device->port);
  return status;
}

void ape_queue_close(struct ape_device* device, struct ape_queue* queue) {
  const uint64_t block = queue_block(device, queue);
  ape_port_lock(device->port);
  ape_write(device, block + APE_QUEUE_CONTROL, 0);
  ape_msix_route(device, queue->process, false);
  /* Rings that the NIC may still write are leaked, never reused. */
  if (ape_await_clear(device, block + APE_QUEUE_STATUS, APE_PUT(APE_QUEUE_STATUS_BUSY, 1)) ==
      APE_OK) {
    free_rings(device, queue);
    device->open_queues &= ~((uint64_t)1 << queue->process);
  } else {
    ape_port_log(device->port, APE_LOG_WARN, "process %u does not stop", (unsigned)queue->process);
  }
  ape_port_unlock(device->port);
}
