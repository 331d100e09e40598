# ExaNet (2017): the interface on the AXI bus of an UltraScale+, with 32 Gb/s links.
# docs/reference/platforms.md defines the marks and the [SOURCES].
base: apenet-plus
host:
  memory_latency: 50 ns      # estimate
  submit_time: 60 ns         # estimate
  completion_time: 30 ns     # estimate
  poll_time: 20 ns           # estimate
  copy_rate: 3 GB/s          # estimate
bus:
  kind: axi                  # confirmed [WEB]
  width: 16 B                # estimate: one link word
  clock: 150 MHz             # estimate: the router's clock
  latency: 30 ns             # estimate
  tags: 16                   # estimate
  max_payload: 256 B         # estimate
  max_read_request: 256 B    # estimate
nic:
  clock: 150 MHz             # estimate: the router's clock
  max_payload: 256 B         # unconfirmed [EXA23]
  tx_buffer: 8 KiB           # estimate
  rx_buffer: 8 KiB           # estimate
  command_time: 40 ns        # estimate
  receive_time: 40 ns        # estimate
  tlb_latency: 20 ns         # estimate
  miss_time: 500 ns          # estimate
router:
  clock: 150 MHz             # unconfirmed [EXA23]
  route_cycles: 10           # fitted [WEB]: latency of 1.1 us. The later [APEIRON] takes 8 to 10
  local_ports: 1             # estimate
  local_width: 16 B          # confirmed [KARMA]
  local_buffer: 8 KiB        # estimate
link:
  lanes: 2                   # confirmed [EXAWEB]
  lane_rate: 16 Gb/s         # confirmed [EXAWEB]
  encoding: 64b66b           # unconfirmed [EXA18]
  latency: 120 ns            # unconfirmed [EXA23]
  channels: auto             # confirmed [KARMA]: the card has 2, as auto gives on a torus
  buffer: 8 KiB              # estimate: as in the later [APEIRON]
