# APEnet+ v5 (2014): PCIe Gen3 x8 and 45 Gb/s links on a Stratix V.
# docs/reference/platforms.md defines the marks and the [SOURCES].
base: apenet-plus
host:
  completion_time: 250 ns    # estimate
  poll_time: 100 ns          # estimate
bus:
  gen: 3                     # confirmed [V5]
  lanes: 8                   # confirmed [V5]
  latency: 320 ns            # estimate
  tags: 64                   # estimate
nic:
  clock: 250 MHz             # unconfirmed [28NM]
  command_time: 160 ns       # fitted [WEB]: latency of 5 us
router:
  local_width: 32 B          # unconfirmed [28NM]: 256 bits on the PCIe side
link:
  lanes: 4                   # unconfirmed [28NM]
  lane_rate: 11.25 Gb/s      # confirmed [WEB]: 45 Gb/s over all lanes
  encoding: 8b10b            # estimate: as on APEnet+
  latency: 200 ns            # estimate
