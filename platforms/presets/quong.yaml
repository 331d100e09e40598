# APEnet+ as first benchmarked, in the QUonG cluster: slower links, Fermi GPUs and no TLB.
# docs/reference/platforms.md defines the marks and the [SOURCES]. No figure here is confirmed.
base: apenet-plus
topology:
  dims: [4, 4, 1]            # estimate
host:
  submit_time: 475 ns        # fitted [P2P]: host-to-host latency of 6.3 us
bus:
  latency: 180 ns            # fitted [P2P]: host read rate of 2.4 GB/s
  tags: 1                    # unconfirmed [28NM]: reads overlap only from the second DMA engine on
  max_read_request: 4 KiB    # estimate: a packet
gpu:
  access: peer-to-peer       # unconfirmed [P2P]
  read_latency: 1.8 us       # unconfirmed [P2P]
  read_rate: 1.5 GB/s        # fitted [P2P]: Fermi's read rate
nic:
  command_time: 100 ns       # estimate
  receive_time: 100 ns       # estimate: the firmware's time covers the rest
  send_translation: driver   # unconfirmed [P2P]
  tlb_entries: 0             # unconfirmed [P2P]
  miss_time: 3.4 us          # fitted [P2P]: bandwidth of 1.2 GB/s
link:
  lane_rate: 7 Gb/s          # unconfirmed [P2P]: 28 Gb/s over all lanes
