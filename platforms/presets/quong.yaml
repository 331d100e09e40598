# APEnet+ as first benchmarked, in the QUonG cluster: slower links, Fermi GPUs and no TLB.
# docs/reference/platforms.md defines the marks and the [SOURCES].
base: apenet-plus
topology:
  dims: [4, 4, 1]            # estimate
gpu:
  access: peer-to-peer       # unconfirmed [P2P]
  read_latency: 1.8 us       # unconfirmed [P2P]
  read_rate: 1.5 GB/s        # unconfirmed [P2P]
nic:
  command_time: 100 ns       # estimate: the firmware's time covers the rest
  receive_time: 100 ns       # estimate: likewise
  tlb_entries: 0             # unconfirmed [P2P]
  miss_time: 3 us            # unconfirmed [P2P]: per 4 KiB packet received
link:
  lane_rate: 7 Gb/s          # unconfirmed [P2P]: 28 Gb/s over all lanes
