#include "lib/diagnostics.h"

#include "lib/internal.h"

int ape_run_bus_test(ape_buffer_t* handle, struct ape_bus_test* test) {
  struct buffer* buffer = ape_buffer_of(handle);
  if (!buffer) return APE_ERR_INVALID;
  struct process* ape = buffer->ape;
  struct ape_region* region = &buffer->region;
  uint32_t command[APE_WORDS(APE_COMMAND)] = {0};
  APE_RECORD_SET(command, APE_COMMAND_OPCODE,
                 test->write ? APE_OPCODE_WRITE_TEST : APE_OPCODE_READ_TEST);
  APE_RECORD_SET(command, APE_COMMAND_LOCAL_ADDRESS, region->address);
  APE_RECORD_SET(command, APE_COMMAND_LOCAL_KEY, region->key);
  APE_RECORD_SET(command, APE_COMMAND_REMOTE_KEY, region->length);
  APE_RECORD_SET(command, APE_COMMAND_LENGTH, test->length);
  APE_RECORD_SET(command, APE_COMMAND_IMMEDIATE, test->transfers);
  int status = ape_region_stage(ape->device, region, 0, region->length, false);
  if (status == APE_OK) status = ape_run_command(ape, command, "a bus test");
  if (status != APE_OK) return status;
  test->elapsed_ps = APE_RECORD_GET(ape->own_completion, APE_COMPLETION_ADDRESS);
  test->checksum = APE_RECORD_GET32(ape->own_completion, APE_COMPLETION_IMMEDIATE);
  return ape_region_stage(ape->device, region, 0, region->length, true);
}

void ape_profile_clear(void) {
  struct ape_device* device = ape_system_device();
  ape_port_write32(device->port, device->profile.address + APE_PROFILE_CLEAR, 0);
}

uint64_t ape_profile_sum_ps(unsigned stamp) {
  struct ape_device* device = ape_system_device();
  return ape_device_read64(device, device->profile.address + APE_PROFILE_SUM + (uint64_t)8 * stamp);
}
