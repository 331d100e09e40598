/* Buffer search and address translation. The search is linear, as on APEnet+'s soft core. */
#include "ape/firmware.h"
#include "ape/status.h"
#include "driver/bits.h"

static uint32_t load(const struct ape_firmware_io* io, uint32_t offset) {
  return io->read(io->bus, offset);
}

static void store(const struct ape_firmware_io* io, uint32_t offset, uint32_t value) {
  io->write(io->bus, offset, value);
}

static void load_page(const struct ape_firmware_io* io, const uint32_t* region, uint64_t address) {
  const int host = APE_RECORD_GET(region, APE_REGION_MEMORY) == APE_MEMORY_KIND_HOST;
  const unsigned page_log2 = host ? APE_HOST_PAGE_LOG2 : APE_GPU_PAGE_LOG2;
  const uint64_t base = APE_RECORD_GET(region, APE_REGION_BASE);
  const uint32_t page = APE_RECORD_GET32(region, APE_REGION_FIRST_PAGE) +
                        (uint32_t)((address >> page_log2) - (base >> page_log2));
  store(io, APE_MISS_PAGE, load(io, APE_NIC_PAGE_TABLE + 8 * page));
  store(io, APE_MISS_PAGE + 4, load(io, APE_NIC_PAGE_TABLE + 8 * page + 4));
}

static uint32_t search(const struct ape_firmware_io* io) {
  const uint64_t address =
      (uint64_t)load(io, APE_MISS_ADDRESS + 4) << 32 | load(io, APE_MISS_ADDRESS);
  const uint32_t process = load(io, APE_MISS_PROCESS);
  const uint32_t used = load(io, APE_MISS_REGIONS_USED);

  for (uint32_t index = 0; index < used; ++index) {
    const uint32_t entry = APE_NIC_REGION_TABLE + index * APE_REGION_BYTES;
    uint32_t region[APE_WORDS(APE_REGION)];
    for (unsigned word = 0; word < APE_WORDS(APE_REGION); ++word) {
      region[word] = load(io, entry + 4 * word);
    }
    const uint64_t offset = address - APE_RECORD_GET(region, APE_REGION_BASE);
    if (APE_RECORD_GET(region, APE_REGION_VALID) &&
        APE_RECORD_GET(region, APE_REGION_PROCESS) == process &&
        offset < APE_RECORD_GET(region, APE_REGION_LENGTH)) {
      load_page(io, region, address);
      store(io, APE_MISS_REGION, index);
      return APE_OK;
    }
  }
  return APE_ERR_UNREGISTERED;
}

void ape_firmware_serve_miss(const struct ape_firmware_io* io) {
  store(io, APE_MISS_ANSWER, search(io));
}
