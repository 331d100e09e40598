#include "ape/firmware.h"

int main(void) {
  const struct ape_firmware_io* io = ape_firmware_start();
  for (;;) {
    ape_firmware_await_miss();
    ape_firmware_serve_miss(io);
  }
}
