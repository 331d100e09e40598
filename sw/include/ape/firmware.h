/* The firmware of the NIC's own core. docs/reference/nic-firmware.md describes it. */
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

/* These exist only on the RV32 core. The first tells the driver that the firmware has started. */
const struct ape_firmware_io* ape_firmware_start(void);
void ape_firmware_await_miss(void);

#ifdef __cplusplus
}
#endif
#endif
