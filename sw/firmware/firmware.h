/* The firmware of the NIC's own core. */
#ifndef APE_FIRMWARE_H
#define APE_FIRMWARE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Access to the `firmware` device of the register description. */
struct ape_firmware_io {
  uint32_t (*read)(void* bus, uint32_t offset);
  void (*write)(void* bus, uint32_t offset, uint32_t value);
  void* bus;
};

/* Answers the TLB miss that is waiting. */
void ape_firmware_serve_miss(const struct ape_firmware_io* io);

#ifdef __cplusplus
}
#endif
#endif
