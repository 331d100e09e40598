/* The NIC's measuring aids, for the bundled benchmarks. Not part of the installed interface. */
#ifndef APE_DIAGNOSTICS_H
#define APE_DIAGNOSTICS_H

#include <stdbool.h>

#include "ape/ape.h"

struct ape_bus_test {
  bool write;
  uint32_t length;
  uint32_t transfers;
  /* The outcome; see `read_test` in the register description. */
  uint64_t elapsed_ps;
  uint32_t checksum;
};

/* Streams DMA over the whole of a buffer that starts on a page. */
int ape_run_bus_test(ape_buffer_t* buffer, struct ape_bus_test* test);

void ape_profile_clear(void);
/* `stamp` is a `stamp` of the register description. */
uint64_t ape_profile_sum_ps(unsigned stamp);

#endif
