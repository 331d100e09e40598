# The first APEnet card (2003): PCI-X at 133 MHz and 6.4 Gb/s LVDS links.
# docs/reference/platforms.md defines the marks and the [SOURCES].
base: apenet-plus
host:
  memory_latency: 150 ns     # estimate
  submit_time: 870 ns        # fitted [WEB]: latency of 6.5 us
  completion_time: 300 ns    # estimate
  poll_time: 100 ns          # estimate
  interrupt_time: 5 us       # estimate
  copy_rate: 1.5 GB/s        # estimate
bus:
  kind: pci-x                # confirmed [WEB]
  width: 8 B                 # estimate: 64-bit PCI-X
  clock: 133 MHz             # confirmed [CL04]
  latency: 300 ns            # estimate
  tags: 8                    # estimate
  max_payload: 1 KiB         # estimate
  max_read_request: 2 KiB    # estimate
  max_completion: 1 KiB      # estimate
gpu:
  direct: staged             # estimate: the card is older than GPUDirect
nic:
  clock: 133 MHz             # estimate: the bus clock
router:
  clock: 133 MHz             # estimate: the bus clock
  route_cycles: 10           # estimate
  local_ports: 1             # estimate
  local_width: 8 B           # estimate: the bus width
link:
  lanes: 8                   # estimate
  lane_rate: 0.8 Gb/s        # confirmed [WEB]: 6.4 Gb/s over all lanes
  encoding: none             # unconfirmed [2004]: 48 data bits per 133 MHz cycle
  latency: 300 ns            # estimate
