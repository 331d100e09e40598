/* route FROM TO: one PUT, after which each node prints the ports that sent a packet. It reads the
 * links' counters through the driver, and keeps step by the clock, which takes no packets. */
#include "lib/system.h"
#include "scenario.h"

int main(int argc, char** argv) {
  static const char* const ports[] = {"x+", "x-", "y+", "y-", "z+", "z-"};
  CHECK(argc == 3);
  ape_t* ape = open_plain();
  compute_until_ns(NS_PER_MS);
  if (ape_node() == (unsigned)atoi(argv[1])) {
    OK(ape_put(ape, TRANSFER(NULL, .remote.node = (uint32_t)atoi(argv[2]))));
    OK(ape_flush(ape));
  }
  compute_until_ns(2 * NS_PER_MS);
  struct ape_device* device = ape_system_device();
  for (unsigned port = 0; port < COUNT(ports); ++port) {
    if (!(ape_links_up() >> port & 1)) continue;
    const uint64_t link = device->link.address + port * APE_LINK_BLOCK_STRIDE;
    for (uint64_t n = ape_device_read64(device, link + APE_LINK_PACKETS_SENT); n > 0; --n) {
      printf("%u%s ", ape_node(), ports[port]);
    }
  }
  return 0;
}
