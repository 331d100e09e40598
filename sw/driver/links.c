/* Training the links, and following their state afterwards. */
#include "driver/internal.h"

static const char* const port_names[APE_LINK_PORTS] = {"x+", "x-", "y+", "y-", "z+", "z-"};

static const char* describe_state(uint32_t state) {
#define STATE_CASE(value, name, text) \
  case value:                         \
    return text;
  switch (state) {
    APE_FOR_EACH_LINK_STATE(STATE_CASE)
    default:
      return "unknown";
  }
}

static uint64_t link_block(const struct ape_device* device, unsigned port) {
  return device->link.address + (uint64_t)port * APE_LINK_BLOCK_STRIDE;
}

static uint32_t read_state(struct ape_device* device, unsigned port) {
  const uint32_t state =
      APE_GET(ape_read(device, link_block(device, port) + APE_LINK_STATUS), APE_LINK_STATUS_STATE);
  device->links_up &= ~(1U << port);
  device->links_up |= (uint32_t)(state == APE_LINK_STATE_UP) << port;
  return state;
}

static bool is_cabled(const struct ape_device* device, unsigned port) {
  return device->board.torus.dims[port / 2] > 1;
}

void ape_links_changed(struct ape_device* device, uint32_t ports) {
  for (unsigned port = 0; port < APE_LINK_PORTS; ++port) {
    if (!(ports >> port & 1)) continue;
    const uint32_t state = read_state(device, port);
    if (state == APE_LINK_STATE_UP) {
      ape_port_log(device->port, APE_LOG_INFO, "link %s is up", port_names[port]);
    } else {
      ape_port_log(device->port, APE_LOG_WARN, "link %s is down: %s", port_names[port],
                   describe_state(state));
    }
  }
}

static int await_link(struct ape_device* device, unsigned port, struct ape_backoff* backoff) {
  for (;;) {
    const uint32_t state = read_state(device, port);
    if (state == APE_LINK_STATE_UP) return APE_OK;
    /* A link shows that it is enabled only on an edge of its own clock, which may be slow. */
    const bool may_come_up = state == APE_LINK_STATE_DISABLED || state == APE_LINK_STATE_TRAINING ||
                             state == APE_LINK_STATE_NO_SIGNAL;
    if (!may_come_up || !ape_back_off(device, backoff)) {
      ape_port_log(device->port, APE_LOG_WARN, "link %s did not train: %s", port_names[port],
                   describe_state(state));
      return APE_ERR_LINK_DOWN;
    }
  }
}

int ape_links_train(struct ape_device* device) {
  for (unsigned port = 0; port < APE_LINK_PORTS; ++port) {
    if (!is_cabled(device, port)) continue;
    ape_write(device, link_block(device, port) + APE_LINK_CONTROL,
              APE_PUT(APE_LINK_CONTROL_ENABLE, 1));
  }
  struct ape_backoff backoff = {0};
  for (unsigned port = 0; port < APE_LINK_PORTS; ++port) {
    const int status = is_cabled(device, port) ? await_link(device, port, &backoff) : APE_OK;
    if (status != APE_OK) return status;
  }
  return APE_OK;
}
