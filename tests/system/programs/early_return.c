/* Node 0 returns from main with a PUT from its frame still under way, and another on its way in. */
#include "scenario.h"

int main(void) {
  enum { HALF = 1000 };
  unsigned char bytes[2 * HALF];
  ape_t* ape = open_plain();
  ape_buffer_t* buffer = NULL;
  const unsigned peer = 1 - ape_node();
  memset(bytes, BLANK + (int)ape_node(), sizeof bytes);
  OK(ape_register(ape, bytes, sizeof bytes, APE_REMOTE_WRITE, &buffer));
  const struct ape_remote remote = swap(ape, buffer, peer, peer);
  compute_until_ns(NS_PER_MS);
  OK(ape_put(ape, TRANSFER(buffer, 0, HALF, remote, HALF, .flags = APE_NOTIFY)));
  puts("finished");
  if (ape_node() == 0) return 0;

  for (struct ape_event event = {0}; event.kind != APE_EVENT_PUT;) OK(ape_wait(ape, &event));
  for (size_t i = HALF; i < sizeof bytes; ++i) CHECK(bytes[i] == BLANK);
  return 0;
}
