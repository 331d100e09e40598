# The Distributed Network Processor (2007): an on-chip interface on AHB, with serial links off chip.
# docs/reference/platforms.md defines the marks and the [SOURCES].
base: apenet-plus
host:
  memory_latency: 10 ns      # estimate: memory on the tile
  submit_time: 40 ns         # estimate
  completion_time: 20 ns     # estimate
  poll_time: 10 ns           # estimate
  interrupt_time: 200 ns     # estimate
  copy_rate: 1 GB/s          # estimate
bus:
  kind: ahb                  # confirmed [WEB]
  width: 4 B                 # unconfirmed [DNP]: 32-bit words
  clock: 500 MHz             # unconfirmed [DNP]
  latency: 4 ns              # estimate
  max_payload: 256 B         # estimate
  max_read_request: 256 B    # estimate
gpu:
  direct: staged             # estimate: the tile had no GPU
nic:
  clock: 500 MHz             # unconfirmed [DNP]
  max_payload: 1 KiB         # unconfirmed [DNP]: 256 words
  tx_buffer: 4 KiB           # estimate
  rx_buffer: 4 KiB           # estimate
  command_time: 20 ns        # estimate
  receive_time: 20 ns        # estimate
  tlb_latency: 10 ns         # estimate
  miss_time: 200 ns          # estimate
router:
  clock: 500 MHz             # unconfirmed [DNP]
  route_cycles: 4            # estimate
  local_ports: 1             # estimate
  local_width: 4 B           # unconfirmed [DNP]: 32-bit words
  local_buffer: 4 KiB        # estimate
link:
  lanes: 2                   # unconfirmed [DNP]: 32 bits serialised 16 to 1
  lane_rate: 1 Gb/s          # unconfirmed [DNP]: 4 bits per 500 MHz cycle over all lanes
  encoding: none             # estimate
  latency: 10 ns             # estimate
  buffer: 4 KiB              # estimate
