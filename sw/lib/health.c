/* What the watchdog tells a program. */
#include "lib/internal.h"

_Static_assert(APE_SICK == APE_WATCH_HEALTH_SICK && APE_BROKEN == APE_WATCH_HEALTH_BROKEN &&
                   APE_PART_HOST == APE_WATCH_SUBJECT_HOST && APE_PART_NIC == APE_WATCH_SUBJECT_NIC,
               "the registers' values are passed on as they are");

bool ape_take_fault(struct process* ape, struct ape_event* event) {
  struct ape_change change;
  if (!ape_queue_take_change(ape->device, &ape->queue, &change)) return false;
  *event = (struct ape_event){
      .kind = APE_EVENT_FAULT,
      .node = change.router,
      .fault = {.what = (enum ape_part)APE_GET(change.event, APE_WATCHDOG_EVENT_SUBJECT),
                .health = (enum ape_health)APE_GET(change.event, APE_WATCHDOG_EVENT_HEALTH),
                .port = APE_GET(change.event, APE_WATCHDOG_EVENT_PORT),
                .peer = change.peer,
                .inferred = (int)APE_GET(change.event, APE_WATCHDOG_EVENT_INFERRED)}};
  return true;
}

/* A program that tries again at once is polling, and must let time pass. */
int ape_refuse_dead(void) {
  ape_system_poll_missed("its NIC, which is dead");
  return APE_ERR_NIC_DEAD;
}

int ape_link_health(unsigned port, enum ape_health* link) {
  uint32_t value = 0;
  const int status = link ? ape_watchdog_port(ape_system_device(), port, &value) : APE_ERR_INVALID;
  if (status == APE_OK) *link = (enum ape_health)APE_GET(value, APE_WATCHDOG_PORT_LINK);
  return status;
}

int ape_neighbour_health(unsigned port, enum ape_health* host, enum ape_health* nic) {
  uint32_t value = 0;
  const int status = ape_watchdog_port(ape_system_device(), port, &value);
  if (status != APE_OK) return status;
  if (APE_GET(value, APE_WATCHDOG_PORT_LINK) == APE_BROKEN) return APE_ERR_UNREACHABLE;
  if (host) *host = (enum ape_health)APE_GET(value, APE_WATCHDOG_PORT_HOST);
  if (nic) *nic = (enum ape_health)APE_GET(value, APE_WATCHDOG_PORT_NIC);
  return APE_OK;
}

int ape_declare_health(enum ape_health host) {
  return ape_watchdog_declare(ape_system_device(), host);
}
